"""Stored results: what was really run, on what, and how it ended."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from relapse.model.case import Case, Variant
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.verdict import Observation, Verdict, judge

SCRIPT_VARIANT = "script-compiled"  # a script has one test, and chooses its own device


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A case or a script, described well enough that a report needs no source."""

    id: str
    title: str
    issue: int | None = None
    link: str = ""
    area: str = ""
    layer: str = ""

    @classmethod
    def of(cls, case: Case) -> "Subject":
        return cls(
            id=case.id,
            title=case.title,
            issue=case.declared.issue,
            link=case.link,
            area=case.area,
            layer=case.declared.layer,
        )


@dataclass(frozen=True, kw_only=True)
class Result:
    """One test on one build."""

    subject: str
    variant: str  # "cpu-eager", "cpu-compiled", "cuda-control-2d"
    verdict: Verdict
    reason: str = ""
    failure: Failure | None = None
    tries: int = 0
    seconds: float = 0.0
    digest: str = ""  # of the files that were run

    @property
    def id(self) -> str:
        return f"{self.subject}[{self.variant}]"

    @property
    def device(self) -> str:
        return self.variant.split("-")[0]

    @property
    def role(self) -> str:
        return self.variant.split("-")[1]

    def judged_again(self, variant: Variant, machine: Machine) -> "Result":
        """The verdict that the stored failure gets under today's ranges and signatures."""
        if self.verdict in (Verdict.INVALID, Verdict.SKIPPED):
            return self
        seen = Observation(failure=self.failure, tries=self.tries)
        verdict, reason = judge(variant, seen, machine)
        return replace(self, verdict=verdict, reason=reason)


@dataclass(frozen=True, kw_only=True)
class Run:
    """The tests of one build on one machine."""

    machine: Machine
    date: str  # ISO 8601, UTC
    results: tuple[Result, ...]
    env: Mapping[str, str] = field(default_factory=dict)  # what --env set
    shard: tuple[int, int] | None = None
    complete: bool = True  # False if it was interrupted

    @property
    def setting(self) -> Hashable:
        """Equal for runs whose results can stand in for each other."""
        return replace(self.machine, why_no_gpu=""), frozenset(self.env.items())


@dataclass(frozen=True)
class Results:
    """The contents of a results file."""

    subjects: Mapping[str, Subject] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()

    def judged_again(self, cases: Iterable[Case]) -> "Results":
        """Under what `cases` declare. Results of any other case go; those of scripts stay."""
        variants = {variant.id: variant for case in cases for variant in case.variants()}

        def again(run: Run) -> Run:
            results = (
                r.judged_again(variants[r.id], run.machine) if r.id in variants else r
                for r in run.results
                if r.id in variants or r.variant == SCRIPT_VARIANT
            )
            return replace(run, results=tuple(results))

        described = {variant.case.id: Subject.of(variant.case) for variant in variants.values()}
        return gathered({**self.subjects, **described}, map(again, self.runs))


def gathered(subjects: Mapping[str, Subject], runs: Iterable[Run]) -> Results:
    """The runs that hold anything, oldest build first, with the subjects that they speak of."""

    def place(run: Run) -> tuple[object, ...]:
        """Whatever order they came in, so that a stored file changes only where a result does."""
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
