"""Stored results: what was really run, on what, and how it ended."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from relapse.model.case import Case
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.verdict import Verdict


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


@dataclass(frozen=True, kw_only=True)
class Run:
    """The tests of one build on one machine."""

    machine: Machine
    date: str  # ISO 8601, UTC
    results: tuple[Result, ...]
    env: Mapping[str, str] = field(default_factory=dict)  # what --env set
    shard: tuple[int, int] | None = None
    complete: bool = True  # False if it was interrupted


@dataclass(frozen=True)
class Results:
    """The contents of a results file."""

    subjects: Mapping[str, Subject] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()
