"""How one snapshot differs from another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from relapse.model.failure import Difference, Item
from relapse.model.settings import TOLERANCES, Comparison
from relapse.observe.values.snapshot import Leaf, Snapshot
from relapse.observe.values.walking import Outline, Unreadable

_WORTH_NOTING = 0.01  # of a tolerance
SIDE_ROLES = ("input", "state", "gradient")


@dataclass
class Compared:
    values: int = 0
    differences: list[Difference] = field(default_factory=list)  # some are within tolerance
    unread: list[str] = field(default_factory=list)


def compare(eager: Snapshot, other: Snapshot, how: Comparison) -> Compared:
    """An item on one side alone shows as a difference in the outline of what holds it."""
    found = Compared()
    for item, want in eager.items():
        got = other.get(item)
        sides = [leaf.value for leaf in (want, got) if leaf]
        is_result = want.role not in SIDE_ROLES
        if unreadable := next((side for side in sides if isinstance(side, Unreadable)), None):
            if is_result or unreadable.what.startswith("a tensor"):
                found.unread.append(f"{''.join(item)} is {unreadable.what}")
        elif got is None:
            if is_result and want.dtype and item[:-1] not in eager:  # a library's object has none
                found.unread.append(f"{''.join(item)} is there in eager alone")
        else:
            found.values += not isinstance(want.value, Outline)
            shared = [alias for alias in got.aliases if alias in eager]
            expected = [alias for alias in want.aliases if alias in other]
            want, got = replace(want, aliases=tuple(expected)), replace(got, aliases=tuple(shared))
            unlike = list(differences(item, want, got, how))
            if unlike and not (want.role == "gradient" and _is_nil(want) and _is_nil(got)):
                found.differences += unlike
    found.differences.sort(key=lambda difference: difference.role in SIDE_ROLES)
    return found


def differences(item: Item, want: Leaf, got: Leaf, how: Comparison) -> Iterator[Difference]:
    """The gravest alone, unless that is aliasing, which says nothing of the values."""

    def unlike(aspect: str, expected: object, actual: object, **more: Any) -> Difference:
        more |= {"expected": str(expected), "actual": str(actual)}
        return Difference(role=want.role, item=item, aspect=aspect, **more)

    if want.dtype is None or got.dtype is None:
        if want.dtype or got.dtype:
            yield unlike(
                "structure", *("a tensor" if x.dtype else repr(x.value) for x in (want, got))
            )
        elif type(want.value) is type(got.value) and type(want.value) in (float, complex):
            # As a rule it is a tensor's item().
            wide = torch.float64 if type(want.value) is float else torch.complex128
            numbers = (torch.tensor(leaf.value, dtype=wide) for leaf in (want, got))
            as_tensors = (replace(want, value=value, dtype=torch.float32) for value in numbers)
            for difference in _of_values(item, next(as_tensors), next(as_tensors), how):
                yield replace(difference, size=0)
        elif type(want.value) is not type(got.value) or repr(want.value) != repr(got.value):
            outline = want.value if isinstance(want.value, Outline) else Outline("")
            pair = f"{want.value!r:.200}", f"{got.value!r:.200}"
            yield unlike(outline.aspect, *pair, distance=2, of_keys=outline.of_keys)
        elif isinstance(want.value, Outline) and (
            lost := want.value.attributes - got.value.attributes
        ):
            yield unlike("structure", f"has {', '.join(sorted(lost))}", "does not")
        return

    moving = [dim for dim, size in enumerate(want.shape) if size > 1]
    if want.dtype != got.dtype:
        yield unlike("dtype", want.dtype, got.dtype)
    elif want.shape != got.shape:
        yield unlike("shape", want.shape, got.shape)
    elif want.device != got.device:
        yield unlike("structure", f"on {want.device}", f"on {got.device}")
    elif how.strides and any(want.stride[dim] != got.stride[dim] for dim in moving):
        yield unlike("stride", want.stride, got.stride)
    else:
        if odd := sorted({*want.aliases} ^ {*got.aliases}):
            yield unlike("aliasing", _sharing(want), _sharing(got), shared_with=odd[0])
        if want.value is not None and want.step == got.step:
            yield from _of_values(item, want, got, how)


def _sharing(leaf: Leaf) -> str:
    names = ", ".join(sorted(map("".join, leaf.aliases)))
    return f"shares memory with {names}" if names else "has its own memory"


def _is_nil(gradient: Leaf) -> bool:
    """Where eager leaves a gradient as None, a compiled backward may fill it with zeros."""
    value = gradient.value
    return value is None or (isinstance(value, torch.Tensor) and not value.any())


def _of_values(item: Item, leaf: Leaf, other: Leaf, how: Comparison) -> Iterator[Difference]:
    assert leaf.dtype
    want, got = leaf.value.cpu().reshape(-1), other.value.cpu().reshape(-1)
    if torch.equal(want.view(torch.uint8), got.view(torch.uint8)):
        return
    exact = not (leaf.dtype.is_floating_point or leaf.dtype.is_complex)
    parts = 2 if want.is_complex() else 1
    want, got = (x.to(torch.int64) if exact else widened(x) for x in (want, got))
    same = (want == got) | (want.isnan() & got.isnan())
    error = (want.double() - got.double()).abs().nan_to_num(math.inf, math.inf).masked_fill(same, 0)
    if exact:
        excess = (~same) * 2.0
        distance = excess.sum().item()
    else:
        excess = _in_tolerances(error, want, leaf.dtype, how).masked_fill(same, 0)
        distance = excess.max().item()

    def at(worst: torch.Tensor, aspect: str, distance: float) -> Difference:
        position, spec = int(worst.argmax()), "d" if exact else ".6g"
        return Difference(
            role=leaf.role,
            item=item,
            aspect=aspect,
            expected=f"{want[position].item():{spec}}",
            actual=f"{got[position].item():{spec}}",
            distance=distance,
            size=want.numel(),
            count=int((worst > 1).sum()),
            largest=error.max().item(),
            index=leaf.index_of(position // parts),
        )

    flipped = (want == 0) & (got == 0) & (want.signbit() != got.signbit())
    if flipped.any() and (distance <= 1 if how.signed_zeros else distance <= _WORTH_NOTING):
        yield at(flipped * 2.0, "signed_zero", math.inf if how.signed_zeros else 0)
    elif distance > _WORTH_NOTING:
        yield at(excess, "value", distance)


def widened(tensor: torch.Tensor) -> torch.Tensor:
    """Flat, real and in double precision."""
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj().to(torch.complex128))
    return tensor.double().reshape(-1)


def tolerances_of(dtype: torch.dtype) -> tuple[float, float]:
    return TOLERANCES.get(str(dtype).removeprefix("torch."), TOLERANCES["float8"])


def typical(size: torch.Tensor) -> float:
    """The size of a tensor's terms, which rounding error follows even where a result is near zero.

    It is the median of the sizes that lie within reach of the smallest, so a mask's -1e9 has no
    say in it, however many elements are masked.
    """
    size = size[size > 0]
    if not size.numel():
        return 0.0
    near = size[size <= size.min() * 100 * size.numel()]
    return float(near[:: 1 + near.numel() // 2**16].median())


def _in_tolerances(
    error: torch.Tensor, want: torch.Tensor, dtype: torch.dtype, how: Comparison
) -> torch.Tensor:
    rtol, atol = tolerances_of(dtype)
    size = want.abs().nan_to_num(0, 0, 0)
    if how.has_tolerance:
        allowed = (atol if how.atol is None else how.atol) + size * (
            rtol if how.rtol is None else how.rtol
        )
        return (error / allowed).nan_to_num(math.inf, math.inf)
    relative = rtol * (size + typical(size))
    # Where every value is tiny, `atol` would allow anything. Such an error is a close call.
    close_call = (error / (relative + rtol * size.max())).nan_to_num(0, 0).clamp(max=1)
    return (error / (atol + relative)).nan_to_num(math.inf, math.inf).maximum(close_call)
