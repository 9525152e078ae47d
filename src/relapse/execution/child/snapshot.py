"""Freeze the values that a program made, so that another process can compare its own with them."""

import collections
import enum
import numbers
import sys
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

MAX_ELEMENTS = 2**24  # of one tensor; beyond it, the two ends are kept
_MAX_DEPTH = 40
_PLAIN = (type(None), bool, int, float, complex, str, bytes)
_MODULE_MACHINERY = frozenset(vars(torch.nn.Module())) - {"training"}


@dataclass(frozen=True)
class Leaf:
    """A tensor (if it has a dtype), a plain Python value, or a container's outline."""

    value: Any  # None for a tensor whose values cannot be read
    dtype: torch.dtype | None = None
    shape: tuple[int, ...] = ()
    stride: tuple[int, ...] = ()
    aliases: tuple[str, ...] = ()  # earlier paths of the same snapshot that overlap it in memory


@dataclass(frozen=True)
class Outline:
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Opaque:
    """An object that cannot be compared."""

    type: str


def walk(path: str, value: Any, above: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Every tensor, plain value and container in `value`, with a path that reads as Python."""
    kind = type(value)
    if kind in _PLAIN or issubclass(kind, torch.Tensor):
        yield path, value
    elif issubclass(kind, (enum.Enum, torch.dtype, torch.device)):
        yield path, Outline(str(value))
    elif kind.__module__ == "numpy" and hasattr(kind, "dtype") and value.dtype.kind in "biufc":
        yield path, torch.tensor(sys.modules["numpy"].array(value, order="C"))
    elif id(value) in above or len(above) > _MAX_DEPTH:
        yield path, Outline("a cycle")
    else:
        above = (*above, id(value))
        outline, parts = _parts(value)
        yield path, outline
        for suffix, part in parts:
            yield from walk(path + suffix, part, above)


def _parts(value: Any) -> tuple[Outline | Opaque, list[tuple[str, Any]]]:
    kind = type(value)
    if issubclass(kind, dict):
        names = [_key(key, index) for index, key in enumerate(value)]
        parts = [(f"[{name}]", part) for name, part in zip(names, value.values(), strict=True)]
        return Outline(f"keys {', '.join(names)}"), parts
    if issubclass(kind, (list, tuple, collections.deque)):
        return Outline(f"{len(value)} items"), [(f"[{i}]", part) for i, part in enumerate(value)]
    if issubclass(kind, (set, frozenset)):
        return Outline(f"{{{', '.join(sorted(_key(key, 0) for key in value))}}}"), []
    if issubclass(kind, torch.nn.Module):
        own = vars(value)
        plain = {k: v for k, v in own.items() if k not in _MODULE_MACHINERY}
        held = (own.get(name, {}) for name in ("_parameters", "_buffers", "_modules"))
        return Outline("a module"), _attributes(collections.ChainMap(plain, *held))
    if issubclass(kind, torch.optim.Optimizer):
        groups = [group["params"] for group in value.param_groups]
        return Outline("an optimizer"), [(".params", groups)]
    # A library's objects hold caches and counters that rightly differ under the compiler.
    owner = value if issubclass(kind, type) else kind
    is_data = kind.__name__ == "SimpleNamespace" or hasattr(kind, "__dataclass_fields__")
    if (is_data or owner.__module__ == "__main__") and hasattr(value, "__dict__"):
        return Outline("an object"), _attributes(vars(value))
    return Opaque(kind.__name__), []


def _attributes(namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
    hidden = ("__", "_torchdynamo", "_dynamo", "_is_torch_compile", "_compiled_call", "_abc_")
    return [(f".{name}", part) for name, part in namespace.items() if not name.startswith(hidden)]


def _key(key: object, index: int) -> str:
    return repr(key) if isinstance(key, (str, numbers.Number)) else f"<key {index}>"


class Camera:
    """Takes snapshots. Copies stay on their device, so that taking one synchronises nothing."""

    def __init__(self) -> None:
        self.bytes = 0
        self.cropped = False
        self._unchanged: dict[int, tuple[weakref.ref[torch.Tensor], tuple[int, int], Leaf]] = {}

    def snapshot(self, found: Mapping[str, Any]) -> dict[str, Leaf]:
        leaves = {}
        spans: dict[object, list[tuple[str, range]]] = collections.defaultdict(list)
        with (
            torch.no_grad(),
            torch._C._DisableTorchDispatch(),
            torch._C.DisableTorchFunction(),
            torch._C._DisableFuncTorch(),  # or a copy made inside torch.func.grad is its wrapper
        ):
            for path, value in found.items():
                self.bytes += 500
                if not issubclass(type(value), torch.Tensor):
                    leaves[path] = Leaf(value)
                    continue
                try:
                    leaf, storage, span = self._tensor(value)
                except RuntimeError:  # sparse, nested, batched, or a CUDA graph's stale output
                    leaves[path] = Leaf(None, value.dtype)
                    continue
                overlapping = (p for p, other in spans[storage] if _overlap(span, other))
                leaves[path] = replace(leaf, aliases=tuple(overlapping))
                spans[storage].append((path, span))
        return leaves

    def _tensor(self, tensor: torch.Tensor) -> tuple[Leaf, object, range]:
        shape, stride = tuple(tensor.shape), tensor.stride()
        subclass = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
        if subclass or tensor.is_meta or tensor.is_quantized or not tensor.numel():
            return Leaf(None, tensor.dtype, shape, stride), None, range(0)
        start = tensor.data_ptr()
        last = sum((size - 1) * step for size, step in zip(shape, stride, strict=True))
        span = range(start, start + (last + 1) * tensor.element_size()) if start else range(0)
        storage = start - tensor.storage_offset() * tensor.element_size()

        # A model's weights are copied again only when they have changed.
        is_weight = isinstance(tensor, torch.nn.Parameter) and not tensor.is_inference()
        state = (start, tensor._version) if is_weight else (0, 0)
        known = self._unchanged.get(id(tensor))
        if known and known[0]() is tensor and known[1] == state:
            return known[2], storage, span
        leaf = Leaf(self._copy(tensor), tensor.dtype, shape, stride)
        if is_weight:
            self._unchanged[id(tensor)] = weakref.ref(tensor), state, leaf
        return leaf, storage, span

    def _copy(self, tensor: torch.Tensor) -> torch.Tensor:
        plain = tensor.detach().resolve_conj().resolve_neg()
        if plain.numel() > MAX_ELEMENTS:
            self.cropped = True
            flat, half = plain.reshape(-1), MAX_ELEMENTS // 2
            plain = torch.cat((flat[:half], flat[-half:]))
        self.bytes += plain.numel() * plain.element_size()
        return plain.clone(memory_format=torch.contiguous_format)


def _overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def save(record: object, path: str) -> None:
    try:
        torch.save(record, path)
    except RuntimeError as error:  # torch's word for a write that failed
        Path(path).unlink(missing_ok=True)
        raise OSError(str(error).split("\n")[0]) from None


def load(path: str) -> Any:
    return torch.load(path, map_location="cpu", weights_only=False)
