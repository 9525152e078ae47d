"""This module has the stored results, which say what was run, on what, and how it ended."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from relapse.model.case import Role
from relapse.model.costs.counts import Counts
from relapse.model.costs.limits import Cost
from relapse.model.costs.measurements import Measurement
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Program, Subject
from relapse.model.verdict import Verdict, verdict_of

JUDGE = 3  # rises when a pass comes to mean more, so that an older one is measured again


@dataclass(frozen=True, kw_only=True)
class Result:
    """This is one test on one build."""

    subject: str
    variant: str  # its name: "cpu-eager", "cuda-control-2d", "script-compiled"
    device: str  # "script" for one that chooses its own
    role: Role
    verdict: Verdict
    reason: str = ""
    failure: Failure | None = None
    tries: int = 0
    seconds: float = 0.0
    digest: str = ""  # a hash of what was run, and how
    sources: Mapping[str, str] = field(default_factory=dict)  # a hash of each file that it imported
    judge: int = 1  # the value that JUDGE had when it ran
    counts: Counts | None = None  # None where nothing counted them, as in an older file
    costs: tuple[Measurement, ...] = ()  # what `matrix --cost` measured

    @property
    def id(self) -> str:
        return f"{self.subject}[{self.variant}]"

    @property
    def is_old_pass(self) -> bool:
        """Says whether a laxer rule than today's found it to agree with eager."""
        return self.verdict.passed and self.role != "eager" and self.judge < JUDGE

    @property
    def is_unconfirmed(self) -> bool:
        """Says whether only an older judge has it that the bug is absent."""
        return self.is_old_pass and self.role == "compiled"

    @property
    def tells_of_bug(self) -> bool:
        """Says whether it tells if its build has the bug."""
        decided = self.verdict.passed or self.verdict.shows_bug
        return self.role == "compiled" and decided and not self.is_old_pass

    def measurement_of(self, cost: Cost) -> Measurement | None:
        return next((one for one in self.costs if one.cost is cost), None)

    def judged_again(self, program: Program, machine: Machine) -> "Result":
        """Returns the verdict that the stored failure gets under today's ranges and signatures."""
        if self.verdict in (Verdict.INVALID, Verdict.SKIPPED):
            return self
        state = State.FAILS if self.failure else State.PASSES
        verdict, reason = verdict_of(program, Outcome(state, "", self.failure, self.tries), machine)
        return replace(self, verdict=verdict, reason=reason)


@dataclass(frozen=True, kw_only=True)
class Run:
    """This is the tests of one build on one machine."""

    machine: Machine
    date: str  # ISO 8601, UTC
    results: tuple[Result, ...]
    env: Mapping[str, str] = field(default_factory=dict)  # what --env set
    shard: tuple[int, int] | None = None
    complete: bool = True  # False if it was interrupted, or a test left no result

    @property
    def setting(self) -> Hashable:
        """Returns a key that is equal for runs whose results can stand in for each other."""
        return replace(self.machine, why_no_gpu=""), frozenset(self.env.items())


@dataclass(frozen=True)
class Results:
    """This is what a results file holds."""

    subjects: Mapping[str, Subject] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()


def gathered(subjects: Mapping[str, Subject], runs: Iterable[Run]) -> Results:
    """Returns the runs that hold anything, oldest build first, with their subjects."""

    def place(run: Run) -> tuple[object, ...]:
        """Returns a fixed order, so that a stored file changes only where a result does."""
        machine = run.machine
        setting = str(machine), sorted(run.env.items())
        return machine.version.order, bool(machine.gpu), -len(run.results), setting

    kept = sorted((run for run in runs if run.results), key=place)
    used = {result.subject for run in kept for result in run.results}
    return Results({name: subjects[name] for name in sorted(used)}, tuple(kept))


def joined(runs: Iterable[Run]) -> Run:
    """Runs of one setting as one. Where a test ran twice, the later result counts."""
    parts = sorted(runs, key=lambda run: run.date)
    results = {result.id: result for run in parts for result in run.results}
    return replace(
        parts[-1],
        results=tuple(results[test] for test in sorted(results)),
        shard=parts[-1].shard if len({run.shard for run in parts}) == 1 else None,
        complete=all({run.shard: run.complete for run in parts}.values()),
    )
