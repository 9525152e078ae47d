"""How one snapshot differs from another."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch

from relapse.execution.child.snapshot import Leaf, Opaque
from relapse.execution.tasks import Comparison

# (relative, absolute). The relative part also applies to the tensor's median size, since rounding
# error follows the size of the terms, not that of a result which happens to be near zero.
_TOLERANCES = {
    torch.float64: (1e-7, 1e-10),
    torch.complex128: (1e-7, 1e-10),
    torch.float32: (1e-4, 1e-6),
    torch.complex64: (1e-4, 1e-6),
    torch.float16: (5e-3, 1e-4),
    torch.bfloat16: (3e-2, 1e-4),
}
_COARSEST = (0.13, 1e-3)  # the float8 types
_WORTH_NOTING = 0.01


class Gap(NamedTuple):
    path: str
    aspect: str
    distance: float  # floats: in tolerances; exact types: twice the number of unequal elements
    detail: str


def gaps(eager: Mapping[str, Leaf], other: Mapping[str, Leaf], how: Comparison) -> Iterator[Gap]:
    """Gaps within tolerance come too, so filter by `distance > 1`.

    A path on one side alone is passed over: its container's outline shows that difference.
    """
    for path, want in eager.items():
        got = other.get(path)
        if got is None or isinstance(want.value, Opaque) or isinstance(got.value, Opaque):
            continue
        for aspect, expected, actual in _metadata(
            want, got, how, eager.keys() & got.aliases, other
        ):
            if expected != actual:
                yield Gap(path, aspect, math.inf, f"eager {expected}, compiled {actual}")
                break
        else:
            distance, detail = _values(want, got, how)
            if distance > _WORTH_NOTING:
                yield Gap(path, "value", distance, detail)


def _metadata(
    want: Leaf, got: Leaf, how: Comparison, got_aliases: set[str], other: Mapping[str, Leaf]
) -> Iterator[tuple[str, object, object]]:
    if want.dtype is None or got.dtype is None:
        if want.dtype or got.dtype:
            expected, actual = ("a tensor" if x.dtype else repr(x.value) for x in (want, got))
            yield "structure", expected, actual
        return
    yield "dtype", want.dtype, got.dtype
    yield "shape", want.shape, got.shape
    if how.strides:
        moving = [dim for dim, size in enumerate(want.shape) if size > 1]
        if any(want.stride[dim] != got.stride[dim] for dim in moving):
            yield "stride", want.stride, got.stride
    if how.aliasing:
        yield "aliasing", _sharing({p for p in want.aliases if p in other}), _sharing(got_aliases)


def _sharing(paths: set[str]) -> str:
    return f"shares memory with {', '.join(sorted(paths))}" if paths else "has its own memory"


def _values(want: Leaf, got: Leaf, how: Comparison) -> tuple[float, str]:
    if want.dtype is not None:
        if want.value is None or got.value is None:
            return 0, ""
        return _tensors(want.value.cpu(), got.value.cpu(), want.dtype, how)
    if type(want.value) is float and type(got.value) is float:  # as a rule, a tensor's item()
        as_tensors = (torch.tensor(leaf.value, dtype=torch.float64) for leaf in (want, got))
        return _tensors(next(as_tensors), next(as_tensors), torch.float32, how)
    if type(want.value) is type(got.value) and want.value == got.value:
        return 0, ""
    return 2, f"eager {want.value!r:.200}, compiled {got.value!r:.200}"


def _tensors(
    want: torch.Tensor, got: torch.Tensor, dtype: torch.dtype, how: Comparison
) -> tuple[float, str]:
    exact = not (dtype.is_floating_point or dtype.is_complex)
    wide = torch.int64 if exact else torch.complex128 if dtype.is_complex else torch.float64
    want, got = want.to(wide), got.to(wide)
    if torch.equal(want, got):
        return 0, ""
    if dtype.is_complex:
        want, got = torch.view_as_real(want), torch.view_as_real(got)
    same = (want == got) | (want.isnan() & got.isnan())
    error = (want.double() - got.double()).abs().nan_to_num(math.inf, math.inf).masked_fill(same, 0)
    if exact:
        excess = (~same) * 2.0
        distance = excess.sum().item()
    else:
        excess = (error / _tolerance(want, dtype, how)).nan_to_num(math.inf, math.inf)
        excess = excess.masked_fill(same, 0)
        distance = excess.max().item()

    worst = int(excess.argmax())
    index: list[int] = []
    for size in reversed(want.shape):
        worst, position = divmod(worst, size)
        index.insert(0, position)
    spec = "d" if exact else ".6g"
    pair = f"eager {want[tuple(index)].item():{spec}}, compiled {got[tuple(index)].item():{spec}}"
    if want.numel() == 1:
        return distance, pair
    count = f"{int((excess > 1).sum())} of {want.numel()} values differ"
    return distance, f"{count}, by up to {error.max().item():.3g}; at {index}: {pair}"


def _tolerance(want: torch.Tensor, dtype: torch.dtype, how: Comparison) -> torch.Tensor:
    rtol, atol = _TOLERANCES.get(dtype, _COARSEST)
    size = want.abs().nan_to_num(0, 0, 0)
    if how.rtol is None and how.atol is None:
        return atol + rtol * (size + size.median())
    return (atol if how.atol is None else how.atol) + (
        rtol if how.rtol is None else how.rtol
    ) * size
