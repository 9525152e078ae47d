"""Find the tensors and plain values inside whatever a program passes around."""

import collections
import datetime
import enum
import itertools
import numbers
import pathlib
import sys
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch

from relapse.model.failure import Item
from relapse.observe import own_code

MOST_ITEMS = 10_000  # of one container
_MAX_DEPTH = 40
_MAX_LIBRARY_DEPTH = 6
_PLAIN = (type(None), bool, int, float, complex, str, bytes)
_SPELLED = (
    *(enum.Enum, numbers.Number, str, bytes, bytearray, range, slice, type(...)),
    *(torch.dtype, torch.device, pathlib.PurePath, datetime.date, datetime.timedelta),
)
_STATELESS = (types.ModuleType, types.BuiltinFunctionType, type)
_MODULE_MACHINERY = frozenset(vars(torch.nn.Module())) - {"training"}
_HIDDEN = ("__", "_torchdynamo", "_dynamo", "_is_torch_compile", "_compiled_call", "_abc_")

Found = Iterator[tuple[Item, Any]]


@dataclass(frozen=True)
class Outline:
    """A container or an object without what it holds, or a value that is compared as it reads."""

    text: str
    attributes: frozenset[str] = frozenset()  # that the other run's object must have too
    aspect: str = "value"  # that differs if the text does
    of_keys: bool = False

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Unreadable:
    """It may hold results, and nothing gets at them without changing it."""

    what: str


def walk(item: Item, value: Any, *, closures: bool = False) -> Found:
    """Every tensor, plain value and container in `value`. With `closures`, functions open too."""
    return _Walk(closures).into(item, value, (), 0)


class _Walk:
    """Of a library's objects only the tensors count: their counters and flags rightly differ."""

    def __init__(self, closures: bool) -> None:
        self._closures = closures
        self._opened: set[int] = set()

    def into(self, item: Item, value: Any, above: tuple[int, ...], in_library: int) -> Found:
        kind = type(value)
        if issubclass(kind, torch.Tensor):
            yield item, value
        elif kind.__module__ == "numpy" and hasattr(kind, "dtype"):
            if value.dtype.kind in "biufc":
                yield item, torch.tensor(sys.modules["numpy"].array(value, order="C"), device="cpu")
            else:
                yield from self.into(item, value.tolist(), above, in_library)
        elif kind in _PLAIN or issubclass(kind, _SPELLED):
            if not in_library:
                yield item, value if kind in _PLAIN else Outline(str(value))
        elif id(value) in above or len(above) > _MAX_DEPTH:
            yield from () if in_library else [(item, Outline("a cycle"))]
        elif not in_library or (in_library < _MAX_LIBRARY_DEPTH and id(value) not in self._opened):
            self._opened.add(id(value))
            outline, parts = self._parts(value)
            if outline and (not in_library or isinstance(outline, Unreadable)):
                yield item, outline
            deeper = in_library + 1 if in_library or outline is None else 0
            for step, part in itertools.islice(parts.items(), MOST_ITEMS):
                yield from self.into((*item, step), part, (*above, id(value)), deeper)

    def _parts(self, value: Any) -> tuple[Outline | Unreadable | None, Mapping[str, Any]]:
        """The outline is None for a library's object."""
        kind = type(value)
        is_own = own_code.is_own_class(value if issubclass(kind, type) else kind)
        own = _attributes(value) if is_own else {}
        if issubclass(kind, (dict, types.MappingProxyType)):
            pairs = list(itertools.islice(value.items(), MOST_ITEMS))
            keys = [_key(key, index) for index, (key, _) in enumerate(pairs)]
            held = {f"[{key}]": part for key, (_, part) in zip(keys, pairs, strict=True)}
            held |= {f".keys()[{i}]": key for i, (key, _) in enumerate(pairs) if _is_tensor(key)}
            return Outline(f"keys {', '.join(keys)}", frozenset(own), of_keys=True), held | own
        if issubclass(kind, (list, tuple, collections.deque)):
            first = itertools.islice(value, MOST_ITEMS)
            held = {f"[{index}]": part for index, part in enumerate(first)}
            return Outline(f"{len(value)} items", frozenset(own)), held | own
        if issubclass(kind, (set, frozenset)):
            if any(not isinstance(member, (*_PLAIN, *_SPELLED)) for member in value):
                return Unreadable("a set of objects"), {}
            return Outline(f"{{{', '.join(sorted(map(repr, value)))}}}"), {}
        if issubclass(kind, torch.nn.Module):
            inner = vars(value)
            plain = {name: part for name, part in inner.items() if name not in _MODULE_MACHINERY}
            members = (inner.get(name, {}) for name in ("_parameters", "_buffers", "_modules"))
            held = _dotted(collections.ChainMap(plain, *members))
            return Outline("a module", frozenset(held if is_own else ())), held
        if issubclass(kind, torch.optim.Optimizer):
            return Outline("an optimizer"), {".params": [g["params"] for g in value.param_groups]}
        if is_own or kind is types.SimpleNamespace or hasattr(kind, "__dataclass_fields__"):
            held = own or _attributes(value)
            return Outline("an object", frozenset(held)), held
        if issubclass(kind, _STATELESS):
            return None, {}
        if kind in (types.FunctionType, types.MethodType):
            return None, _captured(value) if self._closures else {}
        held = _attributes(value)
        for name in ("args", "keywords") if callable(value) else ():  # a functools.partial's
            held[f".{name}"] = getattr(value, name, None) if hasattr(kind, name) else None
        if any(held) or _has_attributes(kind):
            return None, held
        return Unreadable(f"a {kind.__name__}"), {}


def _is_tensor(value: Any) -> bool:
    return issubclass(type(value), torch.Tensor)


def _has_attributes(kind: type) -> bool:
    return bool(kind.__dictoffset__) or hasattr(kind, "__slots__")


def _attributes(value: Any) -> dict[str, Any]:
    """Those in its `__dict__` and in its slots. None of its own code runs."""
    found = {}
    with suppress(AttributeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for base in () if issubclass(type(value), type) else type(value).__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, types.MemberDescriptorType):
                with suppress(AttributeError):
                    found[name] = slot.__get__(value)
    return _dotted(found)


def _captured(function: Any) -> dict[str, Any]:
    if isinstance(function, types.MethodType):
        return {".__self__": function.__self__}
    found = {".__defaults__": function.__defaults__}
    for index, cell in enumerate(function.__closure__ or ()):
        with suppress(ValueError):  # not assigned yet
            found[f".__closure__[{index}].cell_contents"] = cell.cell_contents
    return found


def _dotted(names: Mapping[Any, Any]) -> dict[str, Any]:
    return {f".{name}": part for name, part in names.items() if not str(name).startswith(_HIDDEN)}


def _key(key: object, index: int) -> str:
    return repr(key) if isinstance(key, (str, numbers.Number)) else f"<key {index}>"


def plain_tensors(item: Item, tensor: torch.Tensor) -> Found:
    """A sparse, nested, quantized or wrapped tensor, as the ordinary ones that give its values."""
    functorch = torch._C._functorch
    while functorch.is_batchedtensor(tensor) or functorch.is_gradtrackingtensor(tensor):
        batched = functorch.is_batchedtensor(tensor) and [functorch.maybe_get_bdim(tensor)]
        tensor = functorch.get_unwrapped(tensor)
        with torch._C._DisableFuncTorch():
            tensor = tensor.movedim(batched[0], 0) if batched else tensor
    if type(tensor).__name__ == "AsyncCollectiveTensor":
        tensor = tensor.wait()

    parts: dict[str, Any]
    if tensor.is_nested:
        parts = {f"[{index}]": part for index, part in enumerate(tensor.detach().unbind())}
        outline = f"a nested tensor of {len(parts)}"
    elif type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        inner = getattr(tensor, "__tensor_flatten__", lambda: [list(vars(tensor))])()[0]
        held = ((f".{name}", getattr(tensor, name)) for name in inner)
        parts = {step: part for step, part in held if _is_tensor(part)}
        outline = f"a {type(tensor).__name__} of {tensor.dtype}, {tuple(tensor.shape)}"
        if not parts:
            yield item, tensor  # it may keep its values as any tensor does
            return
    elif tensor.layout == torch.strided and not tensor.is_quantized:
        yield item, tensor
        return
    else:
        outline, parts = f"a {tensor.layout} tensor, {tuple(tensor.shape)}", _unpacked(tensor)
    yield item, Outline(outline)
    for step, part in parts.items():
        yield from plain_tensors((*item, step), part)


def _unpacked(tensor: torch.Tensor) -> dict[str, torch.Tensor]:
    tensor = tensor.detach()
    if tensor.is_quantized:
        return {".dequantize()": tensor.dequantize()}
    if tensor.is_mkldnn or tensor.numel() <= 2**24:
        return {".to_dense()": tensor.to_dense()}
    listed = tensor.to_sparse_coo().coalesce()
    return {".indices()": listed.indices(), ".values()": listed.values()}
