"""This module says what the judge says of one program on one build.

Every command is a loop around it.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum

from relapse.model.costs.counts import Tally, tally_of
from relapse.model.costs.limits import Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.failure import Failure
from relapse.model.retries import Rate
from relapse.model.text import counted
from relapse.model.trace import Trace


class Answer(str, Enum):
    """This says whether the bug is in a build."""

    ABSENT = "absent"
    PRESENT = "present"
    UNTESTABLE = "untestable"

    def exit_code(self, *, find_fix: bool = False) -> int:
        """Returns the exit status that gives this answer to `git bisect run`."""
        if self is Answer.UNTESTABLE:
            return 125
        return int((self is Answer.PRESENT) != find_fix)


class State(str, Enum):
    PASSES = "passes"  # every compiled function was compared, and all that was compared agreed
    BUG = "shows the bug"
    FAILS = "fails"  # in some other way
    EAGER_FAILS = "fails in eager"
    UNPROVEN = "passes uncompiled"  # or with a compiled function that was never compared
    VOID = "not judged"  # the machine or the harness got in the way
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Coverage:
    """This says how much was compared."""

    graphs: int = 0
    calls: int = 0  # backward passes included
    values: int = 0  # tensors, and plain values that a call can reach
    replays: int = 0  # calls of a graph that were checked in lockstep

    def __str__(self) -> str:
        counts = (self.graphs, "graph"), (self.calls, "call"), (self.values, "value")
        said = ", ".join(counted(count, thing) for count, thing in counts)
        return f"{said}; {self.replays:,} replayed in lockstep" if self.replays else said


@dataclass(frozen=True)
class Outcome:
    """This is what the runs of one program on one build add up to."""

    state: State
    reason: str = ""  # one line
    failure: Failure | None = None  # the bug, or what was in the way
    tries: int = 0  # a pass rests on this many; a failure came on this one
    _: KW_ONLY
    notes: tuple[str, ...] = ()  # what was left out, and why
    other_tests: tuple[Failure, ...] = ()  # a failure of each further test that has one
    compared: Coverage = Coverage()
    rate: Rate | None = None  # how often it failed, if the failure may come and go
    # The digests of the program's own files, as far as it imported them.
    sources: Mapping[str, str] = field(default_factory=dict)
    limits: tuple[Limit, ...] = ()  # the values of --cost, under which no value is compared
    measured: tuple[Measurement, ...] = ()
    trace: Trace = field(default=Trace(), compare=False, repr=False)  # the run that decided

    @property
    def summary(self) -> str:
        """Returns the reason, without a word on whether the failure is the one asked about."""
        return str(self.failure) if self.state is State.FAILS and self.failure else self.reason

    @property
    def word(self) -> str:
        """Returns the answer as it is printed. Costs that have no limit are only measured."""
        has_no_limit = self.limits and all(limit.amount is None for limit in self.limits)
        return "measured" if has_no_limit and self.state is State.PASSES else self.answer.value

    @property
    def tally(self) -> Tally:
        """Returns what Dynamo did in the run that decided."""
        return tally_of(self.trace)

    @property
    def answer(self) -> Answer:
        answers = {State.PASSES: Answer.ABSENT, State.BUG: Answer.PRESENT}
        return answers.get(self.state, Answer.UNTESTABLE)
