"""This module finds the tensors and plain values inside whatever a program passes around."""

import argparse
import collections
import datetime
import enum
import hashlib
import math
import numbers
import pathlib
import sys
import types
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from relapse.model.failure import Item
from relapse.observe import own_code

NAMED_ITEMS = 10_000  # of one container; the plain values after these are packed together
OPTIMIZER_STATE = ".state[weight "  # how the step to such a value begins
_LONGEST_NAME = 40  # steps, after which an object is named by a number
_MOST_REOPENED = 64  # items of an object that is met again; a larger one is only referred to
_LIBRARY_DEPTH = 6  # to which a library's object is opened, unless it is a result
_PLAIN = (type(None), bool, int, float, complex, str, bytes)
_SPELLED = (
    *(enum.Enum, numbers.Number, str, bytes, bytearray, range, slice, type(...)),
    *(torch.dtype, torch.device, pathlib.PurePath, datetime.date, datetime.timedelta),
)
_HOLDERS = (
    *(types.SimpleNamespace, argparse.Namespace),
    *(collections.UserDict, collections.UserList, collections.ChainMap),
)
_TORCH_CONSTANTS = {("torch", name) for name in ("layout", "memory_format", "qscheme")}
_ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())))
_STATELESS = (types.ModuleType, types.BuiltinFunctionType, type)
_MODULE_MACHINERY = frozenset(vars(torch.nn.Module())) - {"training"}
_HIDDEN = ("__", "_torchdynamo", "_dynamo", "_is_torch_compile", "_compiled_call", "_abc_")
# Launching a Triton kernel returns this in eager, and by design None when it is compiled.
_KERNEL = ("triton.compiler.compiler", "CompiledKernel")
_COMPILER = ("torch.fx", "torch._dynamo", "torch._inductor", "torch._subclasses", "sympy")

NamedValues = Iterator[tuple[Item, Any]]


@dataclass(frozen=True)
class Outline:
    """This is a container or an object without what it holds, or a value compared as it reads."""

    text: str
    attributes: frozenset[str] = frozenset()  # that the other run's object must have too
    aspect: str = "value"  # that differs if the text does
    of_keys: bool = False
    is_sample: bool = False  # only some of its items were read
    sequence: str = ""  # "a list", "a tuple" or "a named tuple", if it is one of them

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Opaque:
    """This is a library's object, or a function. Only the tensors in it are compared."""

    kind: str
    is_compilers: bool = False  # as a node of a graph or a fake tensor is
    is_sealed: bool = False  # nothing gets at what it holds without changing it

    def __repr__(self) -> str:
        return f"a {self.kind}"


@dataclass(frozen=True)
class Repeated:
    """This is a large object that the walk has already been through under another name."""

    first: Item

    def __repr__(self) -> str:
        return f"the same object as {''.join(self.first)}"


class Floats(NamedTuple):
    """These are the floats of a long container, with 0 in the place of any other item."""

    values: torch.Tensor


def walk(item: Item, value: Any, *, most: int | None = None) -> NamedValues:
    """Gives every tensor, plain value and container in `value`, in time linear in their number.

    A result is read whole, closures included. Give `most` for what a call merely has within
    reach: of a container with more objects than that, a sample is read.
    """
    return _Walk(most).into(item, value)


class _WalkStep(NamedTuple):
    item: Item
    value: Any
    in_library: int  # how many levels deep


class _WalkEnd(NamedTuple):
    """This comes off the stack once all of an object's items have been read."""

    key: int
    count_before: int


class _Walk:
    """This is one walk through a value.

    Of a library's objects only the tensors count: their counters and flags rightly differ.
    """

    def __init__(self, most: int | None) -> None:
        self._most, self._is_result = most, most is None
        self._first: dict[int, _WalkStep] = {}  # it holds each object, so that no id is used twice
        self._sizes: dict[int, int] = {}
        self._open: set[int] = set()
        self._count = 0

    def into(self, item: Item, value: Any) -> NamedValues:
        stack: list[_WalkStep | _WalkEnd] = [_WalkStep(item, value, 0)]
        while stack:
            step = stack.pop()
            if isinstance(step, _WalkEnd):
                self._open.discard(step.key)
                self._sizes[step.key] = self._count - step.count_before
                continue
            self._count += 1
            (item, value, in_library), kind = step, type(step.value)
            if issubclass(kind, (torch.Tensor, Floats)):
                yield item, value
            elif kind in _PLAIN or issubclass(kind, _SPELLED if kind.__module__ != "numpy" else ()):
                if not in_library:
                    yield item, value if kind in _PLAIN else Outline(str(value))
            elif (kind.__module__, kind.__name__) in _TORCH_CONSTANTS:
                yield from () if in_library else [(item, Outline(str(value)))]
            elif (kind.__module__, kind.__name__) == _KERNEL:
                yield from () if in_library else [(item, None)]
            elif kind.__module__ == "numpy" and hasattr(kind, "dtype"):
                if value.dtype.kind in "biufc":
                    array = sys.modules["numpy"].array(value, order="C")
                    yield item, torch.tensor(array, device="cpu")
                else:
                    stack.append(_WalkStep(item, value.tolist(), in_library))
            else:
                yield from self._opened(step, stack)

    def _opened(self, step: _WalkStep, stack: list[_WalkStep | _WalkEnd]) -> NamedValues:
        """Gives the object's outline, and puts what it holds on the stack."""
        (item, value, in_library), key = step, id(step.value)
        first = self._first.get(key)
        if in_library and (first or (in_library >= _LIBRARY_DEPTH and not self._is_result)):
            return
        if key in self._open:
            yield item, Outline("a cycle")
            return
        if first and not first.in_library and self._sizes[key] > _MOST_REOPENED:
            yield item, Repeated(first.item)
            return
        if len(item) > _LONGEST_NAME:
            item = (item[0], f"<nested object {len(self._first)}>")
        if not first or first.in_library:
            self._first[key] = step._replace(item=item)
        outline, parts = self._parts(value)
        is_opaque = isinstance(outline, Opaque)
        if not in_library or (isinstance(outline, Opaque) and outline.is_sealed):
            yield item, outline
        self._open.add(key)
        stack.append(_WalkEnd(key, self._count))
        deeper = in_library + 1 if in_library or is_opaque else 0
        stack += [_WalkStep((*item, name), part, deeper) for name, part in parts.items()][::-1]

    def _parts(self, value: Any) -> tuple[Outline | Opaque, Mapping[str, Any]]:
        kind = type(value)
        is_own = own_code.is_own_class(value if issubclass(kind, type) else kind)
        own = _attributes(value) if is_own else {}
        if issubclass(kind, (dict, types.MappingProxyType)):
            return self._of_mapping(list(value.items()), own)
        if issubclass(kind, (list, tuple, collections.deque)) or kind in _ITERATORS:
            items = _remaining(value) if kind in _ITERATORS else list(value)
            held = {f"[{index}]": part for index, part in enumerate(items[:NAMED_ITEMS])}
            rest, is_sample = self._rest("", items)
            outline = Outline(
                f"{len(items)} items", frozenset(own), is_sample=is_sample, sequence=_sequence(kind)
            )
            return outline, held | rest | own
        if issubclass(kind, (set, frozenset)):
            if all(isinstance(member, (*_PLAIN, *_SPELLED)) for member in value):
                return Outline(f"{{{', '.join(sorted(map(repr, value)))}}}"), {}
            if len(value) == 1:
                return Outline("a set of one object"), {".pop()": next(iter(value))}
            return Opaque("set of objects", is_sealed=True), {}
        if issubclass(kind, torch.nn.Module):
            held = _members(value)
            return Outline("a module", frozenset(held if is_own else ())), held
        if issubclass(kind, torch.optim.Optimizer):
            return Outline("an optimizer"), _of_optimizer(value)
        if is_own or issubclass(kind, _HOLDERS) or hasattr(kind, "__dataclass_fields__"):
            held = own or _attributes(value)
            return Outline("an object", frozenset(held)), held
        return self._of_library(value)

    def _of_mapping(
        self, pairs: list[tuple[Any, Any]], own: dict[str, Any]
    ) -> tuple[Outline, Mapping[str, Any]]:
        named = pairs[:NAMED_ITEMS]
        keys = [_key(key, index) for index, (key, _) in enumerate(named)]
        held = {f"[{key}]": part for key, (_, part) in zip(keys, named, strict=True)}
        held |= {f".keys()[{i}]": key for i, (key, _) in enumerate(named) if _is_compound(key)}
        text, is_sample = f"keys {', '.join(keys)}", False
        if len(pairs) > NAMED_ITEMS:
            text = f"{len(pairs)} {text}"
            for name, column in zip(
                (".keys()", ".values()"), zip(*pairs, strict=True), strict=True
            ):
                rest, was_sampled = self._rest(name, column)
                held, is_sample = held | rest, is_sample or was_sampled
        return Outline(text, frozenset(own), of_keys=True, is_sample=is_sample), held | own

    def _rest(self, name: str, items: Sequence[Any]) -> tuple[dict[str, Any], bool]:
        """Gives the items after the named ones, and says whether they are only a sample."""
        rest, whole = items[NAMED_ITEMS:], f"{name}[{NAMED_ITEMS}:]"
        if not rest:
            return {}, False
        if set(map(type, rest)) <= set(_PLAIN) - {complex}:
            floats = [part if type(part) is float else 0.0 for part in rest]
            others = repr([float if type(part) is float else part for part in rest])
            digest = hashlib.sha256(others.encode()).hexdigest()[:12]
            return {
                whole: Floats(torch.tensor(floats, dtype=torch.float64, device="cpu")),
                f"{whole} apart from floats": Outline(f"items whose digest is {digest}"),
            }, False
        step = math.ceil(len(rest) / self._most) if self._most else 1
        chosen = range(len(items) - 1, NAMED_ITEMS - 1, -step)[::-1]
        return {f"{name}[{index}]": items[index] for index in chosen}, step > 1

    def _of_library(self, value: Any) -> tuple[Opaque, Mapping[str, Any]]:
        kind = type(value)
        is_symbolic = issubclass(kind, (torch.SymInt, torch.SymFloat, torch.SymBool))
        if is_symbolic or str(kind.__module__).startswith(_COMPILER):
            return Opaque(kind.__name__, is_compilers=True), {}
        if issubclass(kind, _STATELESS) or kind in (types.FunctionType, types.MethodType):
            is_opened = self._is_result and not issubclass(kind, _STATELESS)
            name = "function" if callable(value) else "module"
            return Opaque(name), _captured(value) if is_opened else {}
        if kind is types.GeneratorType and self._is_result:
            frame = value.gi_frame
            return Opaque("generator"), _dotted(frame.f_locals if frame else {})
        held = _attributes(value)
        for name in ("args", "keywords") if callable(value) else ():  # a functools.partial's
            held[f".{name}"] = getattr(value, name, None) if hasattr(kind, name) else None
        return Opaque(kind.__name__, is_sealed=not (held or _has_attributes(kind))), held


def _sequence(kind: type) -> str:
    if not issubclass(kind, tuple):
        return "a list" if issubclass(kind, list) else ""
    return "a named tuple" if hasattr(kind, "__match_args__") else "a tuple"


def _of_optimizer(optimizer: torch.optim.Optimizer) -> dict[str, Any]:
    """Gives an optimizer's weights, and what it keeps for each of them.

    Dynamo rightly changes the groups' flags, and moves the counters to the weights' device.
    """
    groups = [group["params"] for group in optimizer.param_groups]
    held: dict[str, Any] = {".params": groups}
    for index, weight in enumerate(weight for group in groups for weight in group):
        for name, value in optimizer.state.get(weight, {}).items():
            is_counter = type(value) is torch.Tensor and not value.dim()
            held[f"{OPTIMIZER_STATE}{index}][{name!r}]"] = value.cpu() if is_counter else value
    return held


def _remaining(iterator: Any) -> list[Any]:
    """Gives what the iterator of a list or a tuple has yet to yield, without moving it."""
    _, (items,), *position = iterator.__reduce__()
    return list(items[position[0] if position else 0 :])


def _members(module: torch.nn.Module) -> dict[str, Any]:
    inner = vars(module)
    plain = {name: part for name, part in inner.items() if name not in _MODULE_MACHINERY}
    if str(type(module).__module__).startswith(_COMPILER):  # it only wraps the program's tensors
        plain = {}
    registered = (inner.get(name, {}) for name in ("_parameters", "_buffers", "_modules"))
    return _dotted(collections.ChainMap(plain, *registered))


def _is_compound(key: Any) -> bool:
    return issubclass(type(key), (torch.Tensor, tuple))


def _has_attributes(kind: type) -> bool:
    return bool(kind.__dictoffset__) or hasattr(kind, "__slots__")


def _attributes(value: Any) -> dict[str, Any]:
    """Gives what is in its `__dict__` and in its slots. None of its own code runs."""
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
    if hasattr(function, "__wrapped__") and own_code.is_machinery(function.__code__.co_filename):
        return {".__wrapped__": function.__wrapped__}  # a compiled function holds the compiler
    found = {".__defaults__": function.__defaults__}
    for index, cell in enumerate(function.__closure__ or ()):
        with suppress(ValueError):  # not assigned yet
            found[f".__closure__[{index}].cell_contents"] = cell.cell_contents
    return found


def _dotted(names: Mapping[Any, Any]) -> dict[str, Any]:
    return {f".{name}": part for name, part in names.items() if not str(name).startswith(_HIDDEN)}


def _key(key: object, index: int) -> str:
    return repr(key) if isinstance(key, (*_PLAIN, *_SPELLED)) else f"<key {index}>"
