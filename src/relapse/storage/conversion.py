"""Values to JSON and back."""

from dataclasses import replace
from typing import Any, TypeVar

from cattrs import Converter
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn

from relapse.model.failure import Failure, scrub
from relapse.model.machine import Gpu, Machine
from relapse.model.results import Result, Run

T = TypeVar("T")

# An abridged message is within the limit, so storing it again leaves it as it is.
_MESSAGE_LIMIT, _KEPT_END, _KEPT_HEADLINE = 2000, 750, 400
_GAP = "\n[...]\n"

_converter = Converter(
    omit_if_default=True, detailed_validation=False, unstruct_collection_overrides={tuple: list}
)
_of_failure = make_dict_unstructure_fn(Failure, _converter, _cattrs_omit_if_default=True)
_to_result = make_dict_structure_fn(Result, _converter)


def to_json(value: object) -> Any:
    return _converter.unstructure(value)


def from_json(data: object, kind: type[T]) -> T:
    return _converter.structure(data, kind)


def is_abridged(failure: Failure) -> bool:
    """Did storing it take out something that a signature might look for?"""
    return any(mark in failure.message for mark in (_GAP, "<address>", "<path>", "<name>"))


def _abridged(failure: Failure) -> Any:
    """Without the traceback, paths and addresses, so that the same failure is stored the same."""
    message = scrub(failure.message)
    if len(message) > _MESSAGE_LIMIT:
        message = message[:_KEPT_END] + _GAP + message[-_KEPT_END:]
        if failure.name == "CppCompileError":  # its one telling line is somewhere in the middle
            message = f"{scrub(failure.headline)[:_KEPT_HEADLINE]}\n{message}"
    return _of_failure(replace(failure, message=message, traceback="", frames=(), rejection=None))


def _with_device_and_role(data: Any, kind: type[Result]) -> Result:
    """The first release stored them only inside the variant's name."""
    device, role, *_ = data["variant"].split("-")
    return _to_result({"device": device, "role": role, **data}, kind)


_converter.register_unstructure_hook(Failure, _abridged)
_converter.register_structure_hook(Result, _with_device_and_role)
_converter.register_unstructure_hook(
    Result, make_dict_unstructure_fn(Result, _converter, _cattrs_omit_if_default=True)
)
for _whole in (Gpu, Machine, Run):  # these keep their empty fields
    _converter.register_unstructure_hook(
        _whole, make_dict_unstructure_fn(_whole, _converter, _cattrs_omit_if_default=False)
    )
