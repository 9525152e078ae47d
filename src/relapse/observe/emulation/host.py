"""This module lets the emulation compute on the CPU, unseen by what the program has turned on."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

F = TypeVar("F", bound=Callable[..., Any])

CPU = torch.device("cpu")
_Key, _Keys = torch._C.DispatchKey, torch._C.DispatchKeySet
_INCLUDED = _Keys(_Key.BackendSelect)
_EXCLUDED = (
    _Keys(_Key.AutocastCPU)
    | _Keys(_Key.AutocastCUDA)
    | _Keys(_Key.ADInplaceOrView)
    | _Keys(_Key.AutogradFunctionality)
    | _Keys(_Key.AutogradOther)
)


@contextmanager
def plainly() -> Iterator[None]:
    """Turns off modes, autocast, autograd and functorch, none of which sees inside a kernel."""
    with torch._C.DisableTorchFunction(), torch._C._ForceDispatchKeyGuard(_INCLUDED, _EXCLUDED):
        yield


def hidden_from_dynamo(function: F) -> F:
    """Keeps Dynamo from tracing a function that C++ calls, and all that it calls in turn."""
    frames: Any = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    return function


def storage_at(address: int, size: int) -> Any:
    """Returns a storage of the CPU's over memory that it does not own."""
    return torch._C._construct_storage_from_data_pointer(address, CPU, size)


def tensor_over(storage: Any, dtype: torch.dtype, *layout: Any) -> torch.Tensor:
    return torch.empty(0, dtype=dtype, device=CPU).set_(storage, *layout)


def read(address: int, dtype: torch.dtype) -> torch.Tensor:
    """Copies one value out of memory."""
    return torch.frombuffer(bytearray(ctypes.string_at(address, dtype.itemsize)), dtype=dtype)


def converted(value: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Converts as a GPU does, where a float that is too large for an integer saturates."""
    if not (value.is_floating_point() and dtype in (torch.int32, torch.int64)):
        return value.to(dtype)
    wide, limits = value.double().nan_to_num(0), torch.iinfo(dtype)
    return wide.clamp(min=limits.min).to(dtype).masked_fill(wide >= limits.max, limits.max)
