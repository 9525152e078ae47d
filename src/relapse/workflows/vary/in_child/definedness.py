"""This module notices an operator whose result is undefined, which no compiler can get wrong."""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from relapse.model.trace import Undefined
from relapse.observe.noise.jitter import EXACT, Mode, written_by
from relapse.source.operators import name_of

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
    """Vets each operator that runs. `hear` is told what is undefined, such as "ties in sort"."""

    def __init__(self, hear: Callable[[str], None]) -> None:
        super().__init__()
        self._hear = hear
        # The compiler may choose the layout of the first, and the last bits of the second.
        self._laid_out, self._rounded = set[object](), set[object]()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if types or not hasattr(op, "_schema"):
            return op(*args, **kwargs)
        names = (argument.name for argument in op._schema.arguments)
        given = dict(zip(names, args, strict=False)) | kwargs
        checks = _CHECKS | {
            "an intermediate's layout": self._reads_a_layout,
            "the bits of a NaN or a rounded value": self._reads_bits,
        }
        for what, check in checks.items():
            # The operator itself is about to refuse such arguments, or they are too odd to vet.
            with suppress(RuntimeError, IndexError, TypeError):
                if check(op, given):
                    self._hear(f"{what} in {name_of(op)}")
        result = op(*args, **kwargs)
        if type(result) is torch.Tensor and not result.is_nested:
            if any(size < 0 for size in result.shape):  # eager has failed to refuse it
                self._hear(f"a negative size in {name_of(op)}")
            if not op.is_view and result.layout == torch.strided:
                self._remember(op, given, result)
        return result

    def _remember(self, op: Any, given: dict[str, Any], result: torch.Tensor) -> None:
        if not op._schema.is_mutable and sum(size > 1 for size in result.shape) > 1:
            self._laid_out.add(_storage(result))
        is_computed = any(isinstance(value, torch.Tensor) for value in given.values())
        if is_computed and result.is_floating_point() and name_of(op) not in (*EXACT, "_to_copy"):
            self._rounded.add(_storage(result))

    def _reads_a_layout(self, op: Any, given: dict[str, Any]) -> bool:
        return name_of(op).startswith("as_strided") and _storage(given["self"]) in self._laid_out

    def _reads_bits(self, op: Any, given: dict[str, Any]) -> bool:
        if op is not torch.ops.aten.view.dtype or given["dtype"] == given["self"].dtype:
            return False
        has_nan = any(side.isnan().any() for side in (given["self"], op(**given)))
        return has_nan or _storage(given["self"]) in self._rounded


def _storage(tensor: torch.Tensor) -> object:
    return torch.multiprocessing.reductions.StorageWeakRef(tensor.untyped_storage())


def _addresses(tensor: torch.Tensor) -> torch.Tensor:
    """Returns each element's address within its storage, in bytes."""
    count = tensor.untyped_storage().nbytes() // tensor.element_size()
    if count > _LARGEST:
        raise RuntimeError("too large")
    every = torch.arange(count) * tensor.element_size()
    return every.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def _overlaps(op: Any, given: dict[str, Any]) -> bool:
    """Says whether it writes an address twice, or reads one that it writes for another element."""
    writes = [a.name for a in op._schema.arguments if a.alias_info and a.alias_info.is_write]
    if torch.Tag.inplace_view in op.tags:
        return False
    if name_of(op) == "as_strided_scatter":  # which writes to a view of its own result
        view = given["self"].as_strided(given["size"], given["stride"], given.get("storage_offset"))
        return bool(_addresses(view).unique().numel() < view.numel())
    sources = tree_leaves([value for name, value in given.items() if name not in writes])
    targets = written_by(op, (), given)
    for at, target in enumerate(targets):
        together = [other for other in targets[at:] if torch._C._is_alias_of(other, target)]
        written = torch.cat([_addresses(other).flatten() for other in together])
        if written.unique().numel() < written.numel():
            return True
        for source in sources:
            if isinstance(source, torch.Tensor) and torch._C._is_alias_of(source, target):
                read = _addresses(source)
                in_step = read.equal(_addresses(target)) and (
                    torch.Tag.pointwise in op.tags or name_of(op).startswith(("copy", "_foreach"))
                )
                if not in_step and torch.isin(read, written).any():
                    return True
    return False


def _depends_on_list_order(op: Any, given: dict[str, Any]) -> bool:
    """Says whether a `foreach`, which may do all at once, reads what another item writes."""
    targets = written_by(op, (), given) if name_of(op).startswith("_foreach") else []
    for at in range(len(targets)):
        own = (value[at] if isinstance(value, list) else value for value in given.values())
        for source, target in product(own, targets[:at] + targets[at + 1 :]):
            if isinstance(source, torch.Tensor) and torch._C._is_alias_of(source, target):
                width = max(source.element_size(), target.element_size())  # `imag` is narrower
                if torch.isin(_addresses(source) // width, _addresses(target) // width).any():
                    return True
    return False


def _repeats_an_index(op: Any, given: dict[str, Any]) -> bool:
    """Says whether it writes to one index twice, by making it add ones into zeros."""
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
    """Says whether the indices that it gives depend on which way equal values are ranked."""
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
    if name not in ("_to_copy", "copy", "sum", "nansum", "prod", "cumsum", "cumprod"):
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
    """Says whether a signed integer overflows, or a shift goes beyond the width."""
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
    """Says whether it has a complex value that is not finite.

    Whether the other part turns into NaN depends on how the arithmetic is written.
    """
    tensors = [x for x in tree_leaves(given) if isinstance(x, torch.Tensor) and x.is_complex()]
    return not op.is_view and not all(tensor.isfinite().all() for tensor in tensors)


def _averages_an_infinity(op: Any, given: dict[str, Any]) -> bool:
    """Says whether it takes a running mean of an infinity.

    A running mean stays infinite or turns into NaN, by the order in which it meets it.
    """
    return name_of(op) in ("std_mean", "var_mean") and bool(given["self"].isinf().any())


def _fits(values: torch.Tensor, dtype: torch.dtype) -> bool:
    limits = torch.iinfo(dtype)
    return bool(((values >= float(limits.min)) & (values < float(limits.max + 1))).all())


def _reads_the_storage(op: Any, given: dict[str, Any]) -> bool:
    """Says whether it reads beyond a tensor's own elements.

    What lies beside a tensor, and in which order, is the compiler's to choose.
    """
    if name_of(op) == "resize":
        return bool(torch.Size(given["size"]).numel() > given["self"].numel())
    if name_of(op) not in ("as_strided", "as_strided_scatter", "as_strided_copy"):
        return False
    tensor = given["self"]
    whole = tensor.untyped_storage().nbytes() == tensor.numel() * tensor.element_size()
    return not (whole and tensor.is_contiguous())


def _resizes_its_output(op: Any, given: dict[str, Any]) -> bool:
    """Says whether it resizes its `out=`.

    PyTorch has deprecated an `out=` of another shape, which may then spill over its storage.
    """
    outs = [a.name for a in op._schema.arguments if a.is_out]
    if not outs:
        return False
    copies = tree_map_only(torch.Tensor, torch.clone, given)
    op(**copies)
    pairs = zip(
        *(tree_leaves([side[name] for name in outs]) for side in (given, copies)), strict=True
    )
    return any(before.numel() and before.shape != after.shape for before, after in pairs)


def _searches_in_disorder(op: Any, given: dict[str, Any]) -> bool:
    if name_of(op) not in ("searchsorted", "bucketize") or given.get("sorter") is not None:
        return False
    ranked = given["boundaries" if "boundaries" in given else "sorted_sequence"]
    return not (ranked[..., 1:] >= ranked[..., :-1]).all()


_CHECKS = {
    "overlapping writes": _overlaps,
    "a read of another list element's write": _depends_on_list_order,
    "duplicate indices": _repeats_an_index,
    "ties": _has_ties,
    "a cast out of range": _casts_out_of_range,
    "integer overflow": _overflows,
    "a complex value that is not finite": _has_a_complex_infinity,
    "a running mean of an infinity": _averages_an_infinity,
    "a read beyond its elements": _reads_the_storage,
    "an `out=` of another shape": _resizes_its_output,
    "a search through unsorted values": _searches_in_disorder,
}


def writing_down(write: Callable[[object], None]) -> Definedness:
    """Makes the mode for an observed run, which writes each objection to the journal."""
    return Definedness(lambda what: write(Undefined(what)))
