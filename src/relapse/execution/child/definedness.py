"""Notice an operator whose result PyTorch leaves undefined: no compiler can get that wrong."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from relapse.execution.child.jitter import Mode, name_of

_LARGEST = 2**24  # elements of a storage whose addresses are worked out
_RANKING = frozenset(
    """adaptive_max_pool2d adaptive_max_pool3d argmax argmin argsort cummax cummin kthvalue max
    max_pool2d_with_indices max_pool3d_with_indices median min nanmedian sort topk
    """.split()  # noqa: SIM905
)
_SCATTERS = ("index_put", "_index_put_impl", "_unsafe_index_put", "scatter", "index_copy", "put")
_ARITHMETIC = frozenset(
    """abs add addcmul bmm cumprod cumsum floor_divide mm mul neg pow prod rsub sub sum
    """.split()  # noqa: SIM905
)
_SHIFTS = ("bitwise_left_shift", "bitwise_right_shift", "__lshift", "__rshift")
_SIGNED = (torch.int8, torch.int16, torch.int32, torch.int64)


class Definedness(Mode):
    """`hear` gets the reason, as what the program has: "ties in sort"."""

    def __init__(self, hear: Callable[[str], None]) -> None:
        super().__init__()
        self._hear = hear
        self._computed: list[torch.Tensor] = []  # whose layout is the compiler's to choose

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not types and hasattr(op, "_schema"):
            names = (argument.name for argument in op._schema.arguments)
            given = dict(zip(names, args, strict=False)) | kwargs
            for what, check in _CHECKS.items():
                # The operator itself is about to refuse such arguments, or they are too odd to vet.
                with suppress(RuntimeError, IndexError, TypeError):
                    if check(op, given):
                        self._hear(f"{what} in {name_of(op)}")
            strided = name_of(op).startswith("as_strided")
            if strided and any(torch._C._is_alias_of(args[0], made) for made in self._computed):
                self._hear(f"an intermediate's layout in {name_of(op)}")
        result = op(*args, **kwargs)
        is_new = hasattr(op, "_schema") and not (op.is_view or op._schema.is_mutable)
        is_plain = type(result) is torch.Tensor and not result.is_nested
        if is_new and is_plain and sum(size > 1 for size in result.shape) > 1:
            self._computed.append(result)
        return result


def _addresses(tensor: torch.Tensor) -> torch.Tensor:
    """In bytes, of each element within its storage."""
    count = tensor.untyped_storage().nbytes() // tensor.element_size()
    if count > _LARGEST:
        raise RuntimeError("too large")
    every = torch.arange(count) * tensor.element_size()
    return every.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def _overlaps(op: Any, given: dict[str, Any]) -> bool:
    """It writes an address twice, or reads one that it writes for another element."""
    writes = [a.name for a in op._schema.arguments if a.alias_info and a.alias_info.is_write]
    if torch.Tag.inplace_view in op.tags:
        return False
    sources = tree_leaves([value for name, value in given.items() if name not in writes])
    for target in tree_leaves([given.get(name) for name in writes]):
        if not isinstance(target, torch.Tensor):
            continue
        written = _addresses(target)
        if written.unique().numel() < written.numel():
            return True
        for source in sources:
            if isinstance(source, torch.Tensor) and torch._C._is_alias_of(source, target):
                read = _addresses(source)
                in_step = read.equal(written) and (
                    torch.Tag.pointwise in op.tags or name_of(op).startswith(("copy", "_foreach"))
                )
                if not in_step and torch.isin(read, written).any():
                    return True
    return False


def _repeats_an_index(op: Any, given: dict[str, Any]) -> bool:
    """Counted by the same operator, made to add ones into zeros."""
    name = name_of(op)
    if name not in _SCATTERS or given.get("accumulate") or given.get("reduce") or "value" in given:
        return False
    source = next(given[key] for key in ("values", "src", "source") if key in given)
    counts, ones = (torch.zeros_like(x, dtype=torch.int64) for x in (given["self"], source))
    ones += 1
    if name == "scatter":
        counts.scatter_add_(given["dim"], given["index"], ones)
    elif name == "index_copy":
        counts.index_add_(given["dim"], given["index"], ones)
    elif name == "put":
        counts.put_(given["index"], ones, accumulate=True)
    else:
        torch.ops.aten.index_put_(counts, given["indices"], ones.to(counts.device), True)
    return source.numel() > 1 and bool((counts > 1).any())


def _has_ties(op: Any, given: dict[str, Any]) -> bool:
    """The indices that it gives depend on which way equal values are ranked."""
    if name_of(op) == "mode":
        return True
    if name_of(op) not in _RANKING or given.get("stable") or op._schema.is_mutable:
        return False
    values = given["self"].detach().double().flatten()
    upwards = values.argsort(stable=True).argsort()
    downwards = values.flip(0).argsort(stable=True).argsort().flip(0)
    outputs = (
        tree_leaves(op(**{**given, "self": ranks.double().view(given["self"].shape)}))
        for ranks in (upwards, downwards)
    )
    pairs = [pair for pair in zip(*outputs, strict=True) if not pair[0].is_floating_point()]
    return bool(pairs) and (values.isnan().sum() > 1 or not all(a.equal(b) for a, b in pairs))


def _casts_out_of_range(op: Any, given: dict[str, Any]) -> bool:
    name = name_of(op)
    if name not in ("_to_copy", "copy"):
        return False
    source = given["src" if name == "copy" else "self"]
    dtype = given["self"].dtype if name == "copy" else given.get("dtype") or source.dtype
    if not source.is_floating_point() or dtype.is_complex or dtype == torch.bool:
        return False
    values = source.detach().double()
    if dtype.is_floating_point:  # only the eight-bit formats may have no infinity
        return dtype.itemsize == 1 and bool((values.abs() > torch.finfo(dtype).max).any())
    return not _fits(values.trunc(), dtype)


def _overflows(op: Any, given: dict[str, Any]) -> bool:
    """Signed integers need not wrap round, and a shift must stay within the width."""
    name, first = name_of(op), given.get("self")
    if not isinstance(first, torch.Tensor) or first.is_floating_point() or first.is_complex():
        return False
    if name in _SHIFTS:
        steps = torch.as_tensor(given["other"])
        return bool(((steps < 0) | (steps >= 8 * first.element_size())).any())
    if name not in _ARITHMETIC:
        return False
    dtype = op(**tree_map_only(torch.Tensor, torch.clone, given)).dtype
    wide = tree_map_only(torch.Tensor, lambda x: x.to(torch.float64, copy=True), given)
    wide |= {"dtype": torch.float64} if "dtype" in wide else {}
    return dtype in _SIGNED and not _fits(op(**wide), dtype)


def _has_a_complex_infinity(op: Any, given: dict[str, Any]) -> bool:
    """Whether its other part turns into NaN depends on how the arithmetic is written."""
    tensors = [x for x in tree_leaves(given) if isinstance(x, torch.Tensor) and x.is_complex()]
    return not op.is_view and not all(tensor.isfinite().all() for tensor in tensors)


def _fits(values: torch.Tensor, dtype: torch.dtype) -> bool:
    limits = torch.iinfo(dtype)
    return bool(((values >= float(limits.min)) & (values < float(limits.max + 1))).all())


def _reads_the_storage(op: Any, given: dict[str, Any]) -> bool:
    """What lies beside a tensor, and in which order, is the compiler's to choose."""
    if name_of(op) == "resize":
        return bool(torch.Size(given["size"]).numel() > given["self"].numel())
    if name_of(op) not in ("as_strided", "as_strided_scatter", "as_strided_copy"):
        return False
    tensor = given["self"]
    whole = tensor.untyped_storage().nbytes() == tensor.numel() * tensor.element_size()
    return not (whole and tensor.is_contiguous())


_CHECKS = {
    "overlapping writes": _overlaps,
    "duplicate indices": _repeats_an_index,
    "ties": _has_ties,
    "a cast out of range": _casts_out_of_range,
    "integer overflow": _overflows,
    "a complex value that is not finite": _has_a_complex_infinity,
    "a read beyond its elements": _reads_the_storage,
}
