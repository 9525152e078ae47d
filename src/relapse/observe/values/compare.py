"""This module says how one snapshot differs from another."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from relapse.model.failure import Difference, Item
from relapse.model.settings import TOLERANCES, Comparison
from relapse.model.trace import CHANGE, SHARED_STATE
from relapse.observe.values.snapshot import Leaf, Snapshot, Unreadable, have_same_bits
from relapse.observe.values.walking import Opaque, Outline, Repeated

_WORTH_NOTING = 0.01  # of a tolerance
_LAST_BITS = 4  # roundings of a stored value, for which no change to it is blamed
_WORST_ROUNDING = 8  # roundings, by which the worst element of a large result is off at the least
_LARGE = 2**18  # elements, from which a tensor is compared on its GPU, or on several threads
SIDE_ROLES = ("input", "state", SHARED_STATE, "gradient")


@dataclass
class Compared:
    values: int = 0
    differences: list[Difference] = field(default_factory=list)  # some are within tolerance
    unread: list[str] = field(default_factory=list)


def compare(eager: Snapshot, other: Snapshot, how: Comparison) -> Compared:
    """Says of each of eager's values whether it was read, and how the other run's differs.

    An item that the other run alone has shows in the outline of what holds it.
    """
    found = Compared()
    for item, want in eager.items():
        got = other.get(item)
        if why := _why_unread(want, got):
            found.unread.append(f"{''.join(item)} is {why}")
        elif got and _can_differ(want, got):
            is_absent = want.role == "gradient" and not want.dtype
            found.values += not (is_absent or isinstance(want.value, Outline | Opaque | Repeated))
            if want.aliases or got.aliases:
                want = replace(want, aliases=tuple(a for a in want.aliases if a in other))
                got = replace(got, aliases=tuple(a for a in got.aliases if a in eager))
            want = replace(want, role=got.role) if got.role == SHARED_STATE else want
            unlike = list(differences(item, want, got, how))
            if unlike and want.role == SHARED_STATE and want.is_untouched != got.is_untouched:
                found.unread.append(f"{''.join(item)} is shared, is changed in one run alone")
            if unlike and not (want.role == "gradient" and _is_nil(want) and _is_nil(got)):
                inherited = want.is_untouched and got.is_untouched
                found.differences += (replace(one, is_inherited=inherited) for one in unlike)
    found.differences.sort(key=lambda difference: difference.role in SIDE_ROLES)
    return found


def _why_unread(want: Leaf, got: Leaf | None) -> str:
    """Says why a value could not be compared, or gives "" if that is no obstacle.

    A lock or an open file that a call can merely reach is not one of its values, and needs no
    reading.
    """
    is_result, theirs, ours = want.role not in SIDE_ROLES, want.value, got and got.value
    if got is None:
        return "there in eager alone" if is_result else ""
    if isinstance(ours, Opaque) and ours.is_compilers and not isinstance(theirs, Opaque):
        return ""  # which is a difference
    if isinstance(theirs, Unreadable):
        return repr(theirs) if is_result else ""
    if isinstance(ours, Unreadable):
        return repr(ours) if is_result or not ours.is_stale else ""
    if isinstance(theirs, Repeated) != isinstance(ours, Repeated):
        return "shared with another item in one run alone"
    if is_result and isinstance(theirs, Opaque):
        if isinstance(ours, Opaque) and ours.is_compilers and not theirs.is_compilers:
            return ""
        if theirs.is_sealed:
            return repr(theirs)
        # Dynamo may rightly hand back another kind of iterator or of callable.
        if not got.dtype and isinstance(ours, Opaque | Outline) and ours != theirs:
            return f"{theirs!r} in eager alone"
    return ""


def _can_differ(want: Leaf, got: Leaf) -> bool:
    if isinstance(want.value, Unreadable) or isinstance(got.value, Unreadable):
        return False
    return want.role not in SIDE_ROLES or not isinstance(want.value, Opaque)


def differences(item: Item, want: Leaf, got: Leaf, how: Comparison) -> Iterator[Difference]:
    """Gives the gravest difference alone, unless that is aliasing, which hides no other."""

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
            if isinstance(got.value, Opaque):
                outline = Outline("", aspect="structure")
            pair = f"{want.value!r:.200}", f"{got.value!r:.200}"
            yield unlike(outline.aspect, *pair, distance=2, of_keys=outline.of_keys)
        elif isinstance(want.value, Outline) and (
            lost := want.value.attributes - got.value.attributes
        ):
            yield unlike("structure", f"has {', '.join(sorted(lost))}", "does not")
        elif isinstance(want.value, Outline):
            kinds = want.value.sequence, got.value.sequence
            if all(kinds) and len(set(kinds)) > 1:
                yield unlike("structure", *kinds)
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
            said, both = (_sharing(want), _sharing(got)), bool(want.aliases and got.aliases)
            yield unlike("aliasing", *said, shared_with=odd[0], both_share=both)
        if want.value is not None and want.step == got.step:
            yield from _on_its_device(item, want, got, how)


def _sharing(leaf: Leaf) -> str:
    names = ", ".join(sorted(map("".join, leaf.aliases)))
    return f"shares memory with {names}" if names else "has its own memory"


def _is_nil(gradient: Leaf) -> bool:
    """Says whether it is None or zero: where eager leaves None, compiled code may put zeros."""
    value = gradient.value
    return value is None or (isinstance(value, torch.Tensor) and not value.any())


def _on_its_device(item: Item, leaf: Leaf, other: Leaf, how: Comparison) -> list[Difference]:
    """Compares a large tensor on its GPU, as far as the program leaves room there."""
    if other.value.is_cuda and other.value.numel() >= _LARGE:
        with suppress(torch.OutOfMemoryError):
            return list(_of_values(item, leaf, other, how, other.value.device))
    with _on_one_thread() if other.value.numel() < _LARGE else nullcontext():
        return list(_of_values(item, leaf, other, how))


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """Keeps this thread's operators from waiting for others, which is slow on a busy machine.

    OpenMP's setting is the thread's own, while `torch.set_num_threads` would reach the program.
    """
    usual = torch.get_num_threads()
    set_threads = getattr(ctypes.CDLL(None), "omp_set_num_threads", lambda count: None)
    set_threads(1)
    try:
        yield
    finally:
        set_threads(usual)


def _of_values(
    item: Item, leaf: Leaf, other: Leaf, how: Comparison, device: torch.device | str = "cpu"
) -> Iterator[Difference]:
    assert leaf.dtype
    want, got = leaf.value.to(device).reshape(-1), other.value.to(device).reshape(-1)
    if have_same_bits(want, got):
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
    # What a call subtracts from a tensor may cancel it, and the error is then of the earlier size.
    size = (
        want.abs()
        if leaf.before is None
        else want.abs().maximum(widened(leaf.before.to(device)).abs())
    )
    is_changed = leaf.before is not None or other.before is not None
    is_known = all(side.before is not None or side.is_untouched for side in (leaf, other))
    if is_changed and is_known and distance <= 1 and not (exact or how.has_tolerance):
        starts = (
            now if side.before is None else widened(side.before.to(device))
            for side, now in ((leaf, want), (other, got))
        )
        eager_start, other_start = starts
        of_change = errors_of_change(eager_start, want, other_start, got, leaf.dtype)
        if of_change.max() > 1:
            item, excess, distance = (*item, CHANGE), of_change, of_change.max().item()
            want, got = want - eager_start, got - other_start
            size = want.abs()

    def in_roundings(relative: float, distance: float) -> float:
        dtype, is_inherited = leaf.dtype, leaf.is_untouched and other.is_untouched
        if dtype not in (torch.float16, torch.bfloat16) or is_changed or how.has_tolerance:
            return math.inf
        if not is_inherited and 10 * (~same).sum() < want.count_nonzero():
            return math.inf
        worst = distance * tolerances_of(dtype)[0] / _WORST_ROUNDING
        return float(max(relative, worst) / (torch.finfo(dtype).eps / 2))

    def at(worst: torch.Tensor, aspect: str, distance: float) -> Difference:
        position, spec = int(worst.argmax()), "d" if exact else ".6g"
        relative = _relative(error, size, exact)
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
            relative=relative,
            roundings=in_roundings(relative, distance),
            index=leaf.index_of(position // parts),
        )

    flipped = (want == 0) & (got == 0) & (want.signbit() != got.signbit())
    if flipped.any() and (distance <= 1 if how.signed_zeros else distance <= _WORTH_NOTING):
        yield at(flipped * 2.0, "signed_zero", math.inf if how.signed_zeros else 0)
    elif distance > _WORTH_NOTING:
        yield at(excess, "value", distance)


def _relative(error: torch.Tensor, size: torch.Tensor, exact: bool) -> float:
    """Gives the error as a share of the whole tensor, a mask's huge values left out."""
    if exact:
        return float((error > 0).double().mean())
    size = size.nan_to_num(0, 0, 0)
    length = float(size.clamp(max=1000 * typical(size)).norm())
    return float(error.norm()) / length if length else math.inf


def errors_of_change(
    eager_before: torch.Tensor,
    eager: torch.Tensor,
    other_before: torch.Tensor,
    other: torch.Tensor,
    dtype: torch.dtype,
) -> torch.Tensor:
    """Measures, in tolerances, how unlike two calls changed a tensor. All four are `widened`.

    An update may be far smaller than the tolerance for the weight that it is added to. So it has
    a tolerance of its own, beyond the few last bits that storing the sum may cost.
    """
    change = (eager - eager_before).nan_to_num(0, 0, 0)
    # A tensor that is overwritten owes nothing to how unlike it was before.
    error = (other - other_before - change).abs().minimum((other - eager).abs()).nan_to_num(0, 0, 0)
    grain = torch.finfo(dtype)
    stored = eager.abs().maximum(eager_before.abs()).nan_to_num(0, 0, 0)
    error = (error - _LAST_BITS * grain.eps * stored - grain.tiny).clamp(min=0)
    rtol = min(10 * tolerances_of(dtype)[0], 0.1)
    allowed = rtol * (change.abs() + max(typical(change.abs()), float(change.abs().mean())))
    return (error / allowed).nan_to_num(0, 1 / rtol**2)


def widened(tensor: torch.Tensor) -> torch.Tensor:
    """Makes it flat, real and in double precision."""
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj().to(torch.complex128))
    return tensor.double().reshape(-1)


def tolerances_of(dtype: torch.dtype) -> tuple[float, float]:
    return TOLERANCES.get(str(dtype).removeprefix("torch."), TOLERANCES["float8"])


def typical(size: torch.Tensor) -> float:
    """Gives the size of a tensor's terms, which rounding follows even where a result is near zero.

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
