"""This module turns values into JSON and back."""

import reprlib
from collections.abc import Callable
from types import GenericAlias
from typing import Any, TypeVar, get_args

from cattrs import BaseValidationError, Converter, transform_error
from cattrs.gen import make_dict_unstructure_fn

from relapse.model.failure import Failure
from relapse.model.machine import Gpu, Machine
from relapse.model.results import Result, Run

T = TypeVar("T")

_KINDS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}

_reader = Converter()


def writer(prepare: Callable[[Failure], Failure]) -> Callable[[object], Any]:
    """Makes a function that turns values into JSON's types, passing each failure to `prepare`."""
    converter = Converter(omit_if_default=True, unstruct_collection_overrides={tuple: list})
    of_failure = make_dict_unstructure_fn(Failure, converter, _cattrs_omit_if_default=True)
    converter.register_unstructure_hook(Failure, lambda failure: of_failure(prepare(failure)))
    for kind in (Result, Gpu, Machine, Run):  # the last three keep their empty fields
        converter.register_unstructure_hook(
            kind, make_dict_unstructure_fn(kind, converter, _cattrs_omit_if_default=kind is Result)
        )
    return converter.unstructure


def from_json(data: object, kind: type[T]) -> T:
    """Reads JSON's types as a `kind`. A ValueError names the first field that is wrong."""
    try:
        return _reader.structure(data, kind)
    except BaseValidationError as errors:
        fault, _, field = transform_error(errors, "", _fault)[0].rpartition(" @ ")
        raise ValueError(f"{field.lstrip('.') or 'the document'} {fault}") from None


def _fault(error: BaseException, _: object) -> str:
    if isinstance(error, KeyError):
        return "is missing"
    return f"is wrong: {error}" if isinstance(error, ValueError) else "has the wrong form"


def _exactly(value: Any, kind: type) -> Any:
    """Refuses a value of another type, where cattrs would read a null as the text "None"."""
    plain = next((plain for plain in _KINDS if issubclass(kind, plain)), list)  # an Enum may be one
    whole = plain is int and isinstance(value, float) and value.is_integer()
    if not (whole or isinstance(value, (int, float) if plain is float else plain)):
        shown = "null" if value is None else reprlib.repr(value)
        raise ValueError(f"{shown} is not {_KINDS.get(plain, 'a list')}")
    return kind(value)


def _to_tuple(value: Any, kind: Any) -> tuple[Any, ...]:
    """Reads a list as a tuple. cattrs would also take a text, as a list of its letters."""
    listed: Any = GenericAlias(list, get_args(kind)[0])
    return tuple(_reader.structure(_exactly(value, list), listed))


for _plain in _KINDS:
    _reader.register_structure_hook(_plain, _exactly)
_reader.register_structure_hook_func(lambda kind: get_args(kind)[1:] == (...,), _to_tuple)
