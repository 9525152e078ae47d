"""This module sorts a run's differences into those that noise explains and those that stand.

The eager run is disturbed by rounding, random numbers and delays, all at once. A value that then
moves about as far as it did when compiled is set aside, for lockstep to settle.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from relapse.judge.traces import DisturbedRun, EagerRun, Traces
from relapse.model.failure import Difference, Item
from relapse.model.trace import CHANGE, SHARED_STATE, Call, Trace, Trouble
from relapse.observe.tasks import Disturbance

# A disturbance explains a difference if it moves the same value by this share of that difference.
_SHARE = 1 / 100
_FEW_RUNS, MANY_RUNS = 2, 8  # disturbed runs; a discrete value can stand still by luck
# Two runs that only rounding has parted begin by differing less than this share of a value's size.
SLIGHT = 0.05
# In half precision, two such runs begin by differing by a few roundings, and then drift apart.
_FEW_ROUNDINGS, DRIFT = 10, 25
_TIPPED = 1 / 16  # the largest share of a tensor that one tipped decision is taken to change
_LARGE = 2**16  # elements, among which the spread of an error is no matter of chance

ValueKey = tuple[str, Item]  # a call's label and one of its items, the same in every run


class Suspect(NamedTuple):
    """This is one value of a call that differs from eager's by more than its tolerance."""

    call: Call
    difference: Difference
    noise: Difference | None = None  # how far a disturbed run moved the value, if it was seen to

    @property
    def key(self) -> ValueKey:
        return _key(self.call, self.difference)

    @property
    def name(self) -> str:
        return f"{self.call.label}, {''.join(self.difference.item)}"


@dataclass(frozen=True)
class SortedSuspects:
    """This holds a run's suspects, by whether noise explains them."""

    standing: tuple[Suspect, ...] = ()  # noise does not explain these
    set_aside: tuple[Suspect, ...] = ()  # it may explain these, and lockstep must settle them
    unexamined: tuple[Suspect, ...] = ()  # a disturbed run broke off before it got to them
    unfinished_run: Trace = Trace()  # the disturbed run that broke off
    by_rounding: frozenset[ValueKey] = frozenset()  # those set aside that nothing else moves


def suspects_of(eager: Trace, trace: Trace) -> list[Suspect]:
    """Lists the differences from eager that are beyond tolerance."""
    return [
        Suspect(call, difference)
        for call in trace.all(Call)
        if (reference := eager.calls.get(call.label)) and not call.incomparable
        for difference in (*call.differences, *_modes(reference, call))
        if difference.is_beyond_tolerance
    ]


@dataclass(frozen=True)
class Noise:
    """This sorts differences from one eager run, and asks `traces` for the disturbed runs."""

    traces: Traces
    against: EagerRun
    rounding: bool  # False if the user has said how much rounding to allow

    def sort(
        self,
        trace: Trace,
        *,
        redraw: bool,
        most_runs: int = MANY_RUNS,
        only: Collection[ValueKey] | None = None,
        share: float = _SHARE,
    ) -> SortedSuspects:
        """Sorts the suspects of `trace`, with up to `most_runs` disturbed runs.

        `redraw` says that the run of `trace` had random numbers of its own. If `only` is given,
        other values are passed over. Noise must move a value by `share` of its difference.
        """
        eager = self.traces.of(self.against)
        suspects = [s for s in suspects_of(eager, trace) if only is None or s.key in only]
        other_work = _given_other_work(suspects)

        def needs_no_run(suspect: Suspect) -> bool:
            """Says whether it is known beforehand that noise may explain it."""
            call, difference, _ = suspect
            if id(call) in other_work or difference.role == SHARED_STATE:
                return True
            # No later run looks at what the run in lockstep leaves, so less is presumed of that.
            most = 1 / _SHARE if redraw else DRIFT if call.at > rounded_from else _FEW_ROUNDINGS
            return call.at >= rounded_from and difference.roundings <= most

        rounded_from = _first_rounded(trace) if self.rounding else math.inf
        found = SortedSuspects(
            tuple(s for s in suspects if not needs_no_run(s)), tuple(filter(needs_no_run, suspects))
        )
        drift, is_lockstep = _drift(eager, trace), not redraw
        # Fused attention draws its own mask on a GPU, and a library may pick another when traced.
        redraw |= any(name.startswith("cuda") for name, _ in drift)
        seed, enough = 0, _FEW_RUNS
        while seed < min(most_runs, enough):
            doubtful = [s.difference for s in found.standing if _can_be_noise(s.difference)]
            if not doubtful:
                break
            seed += 1
            # A single number may be the time that a call took, which compiling lengthens.
            is_timed = seed == _FEW_RUNS and any(d.size <= 1 for d in doubtful)
            disturbance = Disturbance(
                seed=seed,
                labels=frozenset(suspect.call.label for suspect in suspects),
                overlooks_unwritten=is_lockstep,
                rounding=self.rounding,
                redraw=redraw,
                drift=drift if redraw else (),
                delays=_delays(eager, trace) if is_timed else (),
            )
            disturbed = self.traces.of(DisturbedRun(disturbance, self.against))
            found = _explained_by(disturbed, found, eager, redraw, share)
            # A ReLU that tips on the last bit changes a whole gradient, and only now and then.
            may_tip = any(d.role == "gradient" and d.size > 64 for d in doubtful)
            if may_tip or found.set_aside or any(call.noisy for call in disturbed.all(Call)):
                enough = MANY_RUNS
        if self.rounding and (found.set_aside or not is_lockstep):
            found = _with_tipped(found)
        is_gross = any(
            difference.relative > SLIGHT and (noise or difference.roundings > DRIFT)
            for _, difference, noise in found.set_aside
        )
        return self._with_repeat(found) if is_gross and not redraw else found

    def _with_repeat(self, found: SortedSuspects) -> SortedSuspects:
        """Tells rounding from a program that cannot be repeated, by a run that moves no bit."""
        labels = frozenset(suspect.call.label for suspect in found.set_aside)
        still = Disturbance(seed=1, labels=labels, rounding=False, redraw=False)
        repeat = self.traces.of(DisturbedRun(still, self.against))
        reached = {call.label for call in repeat.all(Call) if call.compared}
        moved = {_key(call, d) for call in repeat.all(Call) for d in call.differences}
        steady = (s.key for s in found.set_aside if s.call.label in reached and s.key not in moved)
        return replace(found, by_rounding=frozenset(steady))


def _explained_by(
    disturbed: Trace, so_far: SortedSuspects, eager: Trace, redraw: bool, share: float
) -> SortedSuspects:
    """Sets aside those of the standing suspects that one more disturbed run explains."""
    moved = {_key(call, d): d for call in disturbed.all(Call) for d in call.differences}
    has_died = disturbed.death and not disturbed.was_stopped and disturbed.death != eager.death
    broke_off = bool(has_died or disturbed.was_cut_short or disturbed.all(Trouble))
    standing, set_aside, unexamined = [], [*so_far.set_aside], [*so_far.unexamined]
    for suspect in so_far.standing:
        reached, noise = disturbed.calls.get(suspect.call.label), moved.get(suspect.key)
        if not _can_be_noise(suspect.difference):
            standing.append(suspect)
        elif reached and reached.compared:
            is_noise = noise and _explains(noise, suspect.difference, share)
            (set_aside if is_noise else standing).append(suspect._replace(noise=noise))
        elif broke_off:
            unexamined.append(suspect)
        else:  # the disturbance took the program another way
            (set_aside if redraw or not disturbed.failure else standing).append(suspect)
    found = SortedSuspects(
        tuple(standing), tuple(set_aside), tuple(unexamined), so_far.unfinished_run
    )
    return replace(found, unfinished_run=disturbed) if broke_off else found


def _with_tipped(found: SortedSuspects) -> SortedSuspects:
    """Sets aside what the program's own code may have made of a rounding, between two calls.

    Adam moves a weight the other way when its gradient crosses zero, and `argmax` picks another
    token. Such a jump is so rare that every disturbed run may miss it. Once it has changed an
    argument, all that follows is computed from other inputs.
    """

    def is_tipped(difference: Difference) -> bool:
        is_few = 0 < difference.count <= max(1, _TIPPED * difference.size)
        is_tensor = difference.size > 0 and difference.aspect == "value"
        return difference.is_inherited and is_tensor and is_few

    tipped = [s for s in found.standing if is_tipped(s.difference)]
    parted_at = min((s.call.at for s in tipped if s.difference.role == "input"), default=math.inf)

    def is_explained(suspect: Suspect) -> bool:
        follows = suspect.call.at >= parted_at and _can_be_noise(suspect.difference)
        return follows or is_tipped(suspect.difference)

    return replace(
        found,
        standing=tuple(s for s in found.standing if not is_explained(s)),
        set_aside=(*found.set_aside, *filter(is_explained, found.standing)),
    )


def _explains(noise: Difference, difference: Difference, share: float) -> bool:
    """Says whether a disturbed run moved a value far enough to explain its difference."""
    if difference.aspect in ("shape", "structure") and noise.aspect == "value":
        return False
    if (CHANGE in noise.item) != (CHANGE in difference.item):  # their tolerances are not alike
        return noise.aspect != "value" or noise.largest >= share * difference.largest
    # A plain value that varies between eager runs, such as a timing, has no scale to go by.
    if noise.is_beyond_tolerance and (not difference.size or difference.aspect == "signed_zero"):
        return True
    return noise.distance >= share * difference.distance


def _key(call: Call, difference: Difference) -> ValueKey:
    return call.label, tuple(step for step in difference.item if step != CHANGE)


def _first_rounded(trace: Trace) -> float:
    """Gives the time from which half precision is seen to round the run's values its own way.

    A disturbed run would move each such value by one rounding at least.
    """
    times = (
        call.at
        for call in trace.all(Call)
        for one in call.differences
        if one.size >= _LARGE and one.roundings <= _FEW_ROUNDINGS and not one.is_inherited
    )
    return min(times, default=math.inf)


def _given_other_work(suspects: list[Suspect]) -> set[int]:
    """Finds the calls of threads and processes that may have had another's work in eager."""
    return {
        id(call)
        for call, difference, _ in suspects
        if call.concurrent and (call.kind == "backward" or difference.role == "input")
    }


def _drift(eager: Trace, trace: Trace) -> tuple[tuple[str, str], ...]:
    """Names each generator that `trace` left unlike eager's, and the call after which it was."""
    drift: dict[str, str] = {}
    for call in trace.all(Call):
        states = eager.calls.get(call.label, call).generators
        for name, state in call.generators.items():
            if states.get(name, state) != state:
                drift.setdefault(name, call.label)
    return tuple(drift.items())


def _delays(eager: Trace, trace: Trace) -> tuple[tuple[str, float], ...]:
    """Lists the calls that took longer than in eager, each with the seconds to add to it."""
    return tuple(
        (call.label, round(1.2 * call.seconds, 2))
        for call in trace.all(Call)
        if call.kind != "result" and call.seconds > eager.calls.get(call.label, call).seconds + 0.01
    )


def _can_be_noise(difference: Difference) -> bool:
    return difference.aspect in ("value", "shape", "structure", "signed_zero")


def _modes(eager: Call, compiled: Call) -> list[Difference]:
    """Lists torch's global modes that the two calls leave unlike."""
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
