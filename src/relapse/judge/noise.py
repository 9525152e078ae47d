"""Which differences are evidence, and which do rounding, random numbers or a clock explain?

The eager run is disturbed in all those ways at once. A value that then moves about as far as it did
when compiled is set aside, for lockstep to judge.
"""

from typing import NamedTuple

from relapse.judge.runs import Runs
from relapse.model.failure import Difference
from relapse.model.trace import Call, Trace
from relapse.observe.tasks import Disturbance

_SHARE = 1 / 100  # of a difference, by which a disturbance must move the same value
_FEW, _MANY = 2, 8  # disturbed runs; a discrete value can stand still by luck


class Suspect(NamedTuple):
    call: Call
    difference: Difference


class Sieve:
    """Of one run's differences. With `redraw`, that run had random numbers of its own."""

    def __init__(self, runs: Runs, trace: Trace, *, redraw: bool) -> None:
        self.standing: list[Suspect] = []
        self.set_aside: list[Suspect] = []
        self._runs, self._redraw = runs, redraw
        self._shakes, self._enough = 0, _FEW
        drift: dict[str, str] = {}
        delays = []
        for call in trace.all(Call):
            reference = runs.eager.calls.get(call.label)
            if reference is None:
                continue
            found = [d for d in (*call.differences, *_modes(reference, call)) if d.distance > 1]
            other_work = call.kind == "backward" or any(d.role == "input" for d in found)
            into = self.set_aside if call.concurrent and other_work else self.standing
            into += (Suspect(call, difference) for difference in found)
            for name, state in call.generators.items():
                if reference.generators.get(name, state) != state:
                    drift.setdefault(name, call.label)
            if call.kind != "result" and call.seconds > reference.seconds + 0.01:
                delays.append((call.label, round(1.2 * call.seconds, 2)))
        # Fused attention draws its own mask on a GPU, and a library may pick another when traced.
        self._redraw |= any(name.startswith("cuda") for name in drift)
        self._drift, self._delays = tuple(drift.items()), tuple(delays)

    def sift(self, most: int = _MANY) -> None:
        """It can be taken up again, with a larger `most`."""
        while self._shakes < min(most, self._enough):
            doubtful = [s.difference for s in self.standing if _can_be_noise(s.difference)]
            if not doubtful:
                return
            self._shakes += 1
            # A single number may be the time that a call took, which compiling lengthens.
            timed = self._shakes == _FEW and any(d.size <= 1 for d in doubtful)
            disturbed = self._runs.disturbed(
                Disturbance(
                    seed=self._shakes,
                    rounding=not self._runs.comparison.has_tolerance,
                    redraw=self._redraw,
                    drift=self._drift if self._redraw else (),
                    delays=self._delays if timed else (),
                )
            )
            self._explain_by(disturbed)
            # A ReLU that tips on the last bit changes a whole gradient, and only now and then.
            tips = any(d.role == "gradient" and d.size > 64 for d in doubtful)
            if tips or self.set_aside or any(call.noisy for call in disturbed.all(Call)):
                self._enough = _MANY

    def _explain_by(self, disturbed: Trace) -> None:
        moved = {(c.label, d.item): d for c in disturbed.all(Call) for d in c.differences}

        def is_explained(call: Call, difference: Difference) -> bool:
            reached = disturbed.calls.get(call.label)
            if not _can_be_noise(difference):
                return False
            if not reached or reached.raised:  # the disturbance took the program another way
                return self._redraw or not disturbed.failure
            noise = moved.get((call.label, difference.item))
            if noise is None or (
                difference.aspect in ("shape", "structure") and noise.aspect == "value"
            ):
                return False
            # A plain value that varies between eager runs, such as a timing, has no scale to go by.
            if not difference.size or difference.aspect == "signed_zero":
                return noise.distance > 1 or noise.distance >= _SHARE * difference.distance
            return noise.distance >= _SHARE * difference.distance

        standing = self.standing
        self.standing = []
        for suspect in standing:
            (self.set_aside if is_explained(*suspect) else self.standing).append(suspect)


def _can_be_noise(difference: Difference) -> bool:
    return difference.aspect in ("value", "shape", "structure", "signed_zero")


def _modes(eager: Call, compiled: Call) -> list[Difference]:
    """torch's global modes that the two calls leave unlike."""
    found = []
    for name in sorted({*eager.modes, *compiled.modes}):
        before = (eager.modes.get(name) or compiled.modes[name])[0]
        expected, actual = (side.modes.get(name, (before, before))[1] for side in (eager, compiled))
        if expected != actual and compiled.kind != "result":
            found.append(
                Difference(
                    role="state", item=(name,), aspect="mode", expected=expected, actual=actual
                )
            )
    return found
