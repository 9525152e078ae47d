"""Values to JSON and back."""

import re
import reprlib
from dataclasses import replace
from types import GenericAlias
from typing import Any, TypeVar, get_args

from cattrs import BaseValidationError, Converter, transform_error
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn

from relapse.model.failure import Failure, scrub
from relapse.model.machine import Gpu, Machine
from relapse.model.results import Result, Run

T = TypeVar("T")

# An abridged message is within the limit, so storing it again leaves it as it is.
_MESSAGE_LIMIT, _KEPT_END, _KEPT_HEADLINE = 2000, 750, 400
_GAP = "\n[...]\n"

_KINDS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}

_converter = Converter(omit_if_default=True, unstruct_collection_overrides={tuple: list})


def to_json(value: object) -> Any:
    return _converter.unstructure(value)


def from_json(data: object, kind: type[T]) -> T:
    """Raises ValueError, which names the first field that is wrong."""
    try:
        return _converter.structure(data, kind)
    except BaseValidationError as errors:
        fault, _, field = transform_error(errors, "", _fault)[0].rpartition(" @ ")
        raise ValueError(f"{field.lstrip('.') or 'the document'} {fault}") from None


def _fault(error: BaseException, _: object) -> str:
    if isinstance(error, KeyError):
        return "is missing"
    return f"is wrong: {error}" if isinstance(error, ValueError) else "has the wrong form"


def _exactly(value: Any, kind: type) -> Any:
    """cattrs would make the text "None" of a null, and True of the text "false"."""
    plain = next((plain for plain in _KINDS if issubclass(kind, plain)), list)  # an Enum may be one
    whole = plain is int and isinstance(value, float) and value.is_integer()
    if not (whole or isinstance(value, (int, float) if plain is float else plain)):
        shown = "null" if value is None else reprlib.repr(value)
        raise ValueError(f"{shown} is not {_KINDS.get(plain, 'a list')}")
    return kind(value)


def _to_tuple(value: Any, kind: Any) -> tuple[Any, ...]:
    """Nor is a text a list of its letters."""
    listed: Any = GenericAlias(list, get_args(kind)[0])
    return tuple(_converter.structure(_exactly(value, list), listed))


def is_abridged(failure: Failure) -> bool:
    """Did storing it take out something that a signature might look for?"""
    return any(mark in failure.message for mark in (_GAP, "<address>", "<path>", "<name>"))


def _abridged(failure: Failure) -> Any:
    """Without the traceback, paths and addresses, so that the same failure is stored the same."""
    message = scrub(failure.message)
    if len(message) > _MESSAGE_LIMIT:  # Dynamo's advice would crowd out what went wrong
        message = re.sub(r"\n  (Hint|Explanation): .*", "", message)
    if len(message) > _MESSAGE_LIMIT:
        message = message[:_KEPT_END] + _GAP + message[-_KEPT_END:]
        if failure.name == "CppCompileError":  # its one telling line is somewhere in the middle
            message = f"{scrub(failure.headline)[:_KEPT_HEADLINE]}\n{message}"
    return _of_failure(replace(failure, message=message, traceback="", frames=(), rejection=None))


def _with_device_and_role(data: Any, kind: type[Result]) -> Result:
    """The first release stored them only inside the variant's name."""
    named = zip(("device", "role"), str(data["variant"]).split("-"), strict=False)
    return _to_result({**dict(named), **data}, kind)


for _plain in _KINDS:
    _converter.register_structure_hook(_plain, _exactly)
_converter.register_structure_hook_func(lambda kind: get_args(kind)[1:] == (...,), _to_tuple)
_of_failure = make_dict_unstructure_fn(Failure, _converter, _cattrs_omit_if_default=True)
_to_result = make_dict_structure_fn(Result, _converter)
_converter.register_unstructure_hook(Failure, _abridged)
_converter.register_structure_hook(Result, _with_device_and_role)
_converter.register_unstructure_hook(
    Result, make_dict_unstructure_fn(Result, _converter, _cattrs_omit_if_default=True)
)
for _whole in (Gpu, Machine, Run):  # these keep their empty fields
    _converter.register_unstructure_hook(
        _whole, make_dict_unstructure_fn(_whole, _converter, _cattrs_omit_if_default=False)
    )
