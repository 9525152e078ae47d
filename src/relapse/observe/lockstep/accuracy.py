"""This module says whether compiled code is further from float64 than rounding explains.

Eager's own error is one sample of what rounding does. Where the compiled error exceeds it, eager
runs with jittered results give more, since a ReLU or a maximum can tip on the last bit.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch

from relapse.model.failure import Difference
from relapse.model.settings import Comparison
from relapse.observe.lockstep.replay import Key, Values
from relapse.observe.values.compare import differences, tolerances_of, typical, widened
from relapse.observe.values.snapshot import Leaf

JITTERS = 6
# A value that lies on a ReLU's edge tips in about half of them, so six miss it now and then.
MANY_JITTERS = 30
_MOST_BY_TIPPING = 0.3  # a larger mean error is no tipping, and gets no further jitters
_MOST_MEASURED = 2**20  # elements of one tensor
_FLOOR = 1 / 8  # of the dtype's relative tolerance: so much error is nobody's fault


class Errors(NamedTuple):
    """This holds three measures of a tensor's error.

    Each element's error counts relative to its own size, or to the tensor's typical size.
    """

    mean: float  # the root mean square; for whole numbers, how many differ
    worst: float
    growth: float  # of the tensor's length, which rounding leaves much as it is


# How many times rounding's errors make a value suspect, and how many prove a fault. 0 is never.
_SUSPECT, _PROVEN = Errors(1.0, 3.0, 2.0), Errors(4.0, 10.0, 0)
_WORTH_SUSPECTING = Errors(0.002, 0.01, 0.004)  # since a suspicion costs a compile


class Fault(NamedTuple):
    """This is a value whose compiled error rounding does not explain."""

    key: Key
    difference: Difference
    proven: bool  # else it counts only if one operator shows it too
    ratio: float  # of its error to rounding's
    other: Key | None = None  # if the fault is that the two share memory, or that they do not

    @property
    def is_backward(self) -> bool:
        return any(key and key.role == "gradient" for key in (self.key, self.other))


def faults(
    compiled: Values,
    eager: Values,
    exact: Callable[[], Values | None],
    jittered: Callable[[int], Values],
    how: Comparison,
    jitters: int,
    doubt_all: bool = False,
) -> list[Fault]:
    """Lists the values that compiled code gets wrong, in the order of `eager`.

    `exact` replays in float64, and `jittered` with the last bits moved. They are called only if
    they are needed. With `doubt_all`, every value that is not close is suspect at the least: one
    cast to float8 after another turns rounding into errors that would hide a fault.
    """
    found: dict[Key, Fault] = {}
    suspects = []
    for key, want in eager.items():
        got = compiled.get(key)
        if got is None or (want.dtype, want.shape, want.device) != (
            got.dtype,
            got.shape,
            got.device,
        ):
            if want.dtype.is_floating_point or key.role != "gradient":
                found[key] = Fault(key, _described(key, want, got, how), True, math.inf)
        elif not _is_close(got, want, how):
            suspects.append(key)

    reference = (exact() if suspects and not how.has_tolerance else None) or eager
    # A gradient that is zero but for rounding has no size of its own to go by.
    sizes = [
        g.abs().max()
        for key, g in eager.items()
        if suspects and key.role == "gradient" and g.numel()
    ]
    least = (
        1e-8 * float(torch.stack([size.float().cpu() for size in sizes]).nan_to_num(0, 0).max())
        if sizes
        else 0
    )
    scales = {
        key: _Scale(
            compiled[key], eager[key], reference.get(key), least if key.role == "gradient" else 0
        )
        for key in suspects
    }
    # Jitter is coarser than float32's own rounding, and would hide these.
    faint = {key: scale for key, scale in scales.items() if doubt_all or scale.is_faintly_suspect}
    for seed in range(0 if how.has_tolerance else jitters + 1):
        if seed > JITTERS and not any(scale.may_have_tipped for scale in scales.values()):
            break
        if seed and scales:
            sample = jittered(seed)
            for key, scale in scales.items():
                scale.allow_for(sample.get(key))
        scales = {key: scale for key, scale in scales.items() if scale.is_suspect}
    for key, scale in (faint | scales).items():
        proven = key in scales and (how.has_tolerance or scale.exceeds(_PROVEN))
        found[key] = Fault(
            key, _described(key, eager[key], compiled[key], how), proven, scale.ratio
        )
    return [found[key] for key in eager if key in found]


def _is_close(got: torch.Tensor, want: torch.Tensor, how: Comparison) -> bool:
    if not (want.is_floating_point() or want.is_complex()) or want.element_size() == 1:
        return bool(torch.equal(got, want))
    rtol, atol = tolerances_of(want.dtype)
    if how.has_tolerance:
        rtol, atol = rtol if how.rtol is None else how.rtol, atol if how.atol is None else how.atol
    elif torch.equal(got, want):
        return True
    else:
        sample = want.reshape(-1)[:: 1 + want.numel() // 2**12]
        rtol *= _FLOOR
        atol = rtol * typical(sample.abs().double().nan_to_num(0, 0, 0))
    return bool(torch.allclose(got, want, rtol, atol, equal_nan=True))


def _part_to_measure(
    compiled: torch.Tensor, eager: torch.Tensor
) -> Callable[[torch.Tensor], torch.Tensor]:
    """Returns the function that picks the elements to measure.

    Of a large tensor, they are an even sample and the stretch where the two differ most.
    """
    if eager.numel() <= _MOST_MEASURED or not eager.is_floating_point() or eager.element_size() < 2:
        return lambda tensor: tensor
    gap = (compiled - eager).abs_().nan_to_num_(math.inf)
    agrees = (compiled == eager) | (compiled.isnan() & eager.isnan())
    start = max(int(gap.masked_fill_(agrees, 0).argmax()) - 512, 0)
    step = 2 * (eager.numel() // _MOST_MEASURED) + 1  # odd, so that it visits every column

    def part(tensor: torch.Tensor) -> torch.Tensor:
        flat = tensor.reshape(-1)
        return torch.cat((flat[::step], flat[start : start + 1024]))

    return part


class _Scale:
    """This sets one value's compiled error beside the largest that rounding was seen to make."""

    def __init__(
        self, compiled: torch.Tensor, eager: torch.Tensor, exact: torch.Tensor | None, least: float
    ) -> None:
        exact = exact if exact is not None and exact.shape == eager.shape else eager
        self._shape, self._part = eager.shape, _part_to_measure(compiled, eager)
        compiled, eager = self._compiled, self._eager = self._part(compiled), self._part(eager)
        self._want = widened(self._part(exact))
        self._is_whole = not (eager.is_floating_point() or eager.is_complex())
        rtol, atol = tolerances_of(eager.dtype)
        finite = self._want.nan_to_num(0, 0, 0)
        unit = 10 * typical(finite.abs()) + least / rtol or atol / (rtol * _FLOOR)
        self._scale = finite.abs() + unit
        self._size = max(float((finite / self._scale).norm()), 0.03 * math.sqrt(finite.numel()))
        self._ordinary = finite * (self._scale < 1000 * unit)  # without a mask's values
        # Where eager has nothing but rounding error, its length means nothing.
        self._length = float(self._ordinary.norm()) if unit > 2 * least / rtol else 0
        self._floor = Errors(*(0, 0, 0) if self._is_whole else (rtol * _FLOOR, rtol, rtol * _FLOOR))
        self._samples = 1  # of rounding: eager's own, and each jitter that moved the value
        # Unwritten memory and overflow say nothing: there the replays differ in what is finite.
        self._undefined = widened(eager).isfinite() != self._want.isfinite()
        self._measure()

    def _measure(self) -> None:
        self._errors, self._rounding = map(self._errors_of, (self._compiled, self._eager))

    def allow_for(self, jittered: torch.Tensor | None) -> None:
        if jittered is None or jittered.shape != self._shape:  # it tipped a data-dependent size
            return
        jittered = self._part(jittered)
        undefined = widened(jittered).isfinite() != widened(self._eager).isfinite()
        if (undefined & ~self._undefined).any():
            self._undefined |= undefined
            self._measure()
        self._rounding = Errors(*map(max, self._rounding, self._errors_of(jittered)))
        self._samples += not torch.equal(jittered, self._eager)

    def exceeds(self, factors: Errors, least: Errors = Errors(0, 0, 0)) -> bool:  # noqa: B008
        # A few samples of a few values say little of how far rounding can take them.
        doubt = 1 + 3 / math.sqrt(self._eager.numel() * self._samples)
        rows = zip(self._errors, factors, self._rounding, self._floor, least, strict=True)
        return any(
            factor and error > factor * doubt * noise + max(floor, lowest)
            for error, factor, noise, floor, lowest in rows
        )

    @property
    def is_suspect(self) -> bool:
        return self.exceeds(_SUSPECT, _WORTH_SUSPECTING) or self.exceeds(_PROVEN)

    @property
    def may_have_tipped(self) -> bool:
        """Says whether a ReLU or a maximum that went the other way could explain the error."""
        return self.exceeds(_PROVEN) and self._errors.mean < _MOST_BY_TIPPING

    @property
    def is_faintly_suspect(self) -> bool:
        """Says whether the error is tiny, and yet well beyond eager's own.

        That is so when a fault lies on a branch that adds a thousandth to a gradient.
        """
        least = _PROVEN.mean * self._rounding.mean + self._floor.mean / 16
        return self._eager.numel() >= 64 and least < self._errors.mean < 8 * self._floor.mean

    @property
    def ratio(self) -> float:
        return self._errors.mean / (self._rounding.mean + self._floor.mean or 1e-300)

    def _errors_of(self, value: torch.Tensor) -> Errors:
        got, want = widened(value), self._want
        agrees = (got == want) | (got.isnan() & want.isnan()) | self._undefined
        if self._is_whole:
            return Errors(float((~agrees).sum()), 0, 0)
        error = (got - want).nan_to_num_(1e100, 1e100, -1e100).masked_fill_(agrees, 0)
        relative, ordinary = error / self._scale, self._ordinary
        sums = (relative.norm(), relative.abs().max(), (ordinary + error * (ordinary != 0)).norm())
        mean, worst, length = torch.stack(sums).tolist()
        growth = abs(length / self._length - 1) if self._length else 0
        return Errors(mean / self._size, worst, growth)


def _described(
    key: Key, want: torch.Tensor, got: torch.Tensor | None, how: Comparison
) -> Difference:
    def leaf(tensor: torch.Tensor | None) -> Leaf:
        if tensor is None:
            return Leaf(key.role, None)
        plain = tensor.detach().resolve_conj().resolve_neg().contiguous()
        return Leaf(key.role, plain, tensor.dtype, tensor.device.type, tuple(tensor.shape))

    item = (f"{key.role} {key.index}",)
    # What lockstep finds may be well within the tolerance for whole runs.
    finest = Comparison(rtol=tolerances_of(want.dtype)[0] * _FLOOR, atol=1e-300)
    plain = Comparison(rtol=how.rtol, atol=how.atol)
    unlike = (next(differences(item, leaf(want), leaf(got), c), None) for c in (plain, finest))
    candidates = [difference for difference in unlike if difference]
    return next((each for each in candidates if each.is_beyond_tolerance), candidates[-1])
