"""Reads and writes what a hunt keeps in its folder. docs/hunt.md describes the files."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.machine import Machine
from relapse.model.outcome import Answer
from relapse.model.results import JUDGE
from relapse.model.versions import Version
from relapse.storage import migrate
from relapse.storage.abridging import to_json
from relapse.storage.conversion import from_json
from relapse.storage.files import set_aside, write_whole
from relapse.workflows.hunt.causes import Cause
from relapse.workflows.hunt.endings import HuntEnding
from relapse.workflows.hunt.sources import ProgramSource

T = TypeVar("T", "Finding", "Progress")
SCHEMA = 2


@dataclass(frozen=True, kw_only=True)
class Lead:
    """Holds a program that failed, before anyone knows whether its bug is a new one."""

    cause: Cause
    failure: Failure
    plain: str  # a script that only runs it
    checked: str = ""  # one that fails while the bug is there, if one was made
    origin: str  # in words
    cases: tuple[str, ...]  # that it came from
    # An arm is a choice that a draw can make: a source, a case, a kind of change or a fragment.
    # These are the ones that led to this program, the source first.
    arms: tuple[str, ...] = ()

    @property
    def source(self) -> ProgramSource | None:
        return ProgramSource(self.arms[0]) if self.arms else None


@dataclass(frozen=True, kw_only=True)
class Finding:
    cause: Cause
    failure: Failure
    script: str
    origin: str
    cases: tuple[str, ...]
    machine: Machine
    source: ProgramSource | None = None
    layer: str = ""
    culprit: str = ""  # the pass, pattern or lowering
    releases: dict[str, Answer] = field(default_factory=dict)
    unconfirmed: tuple[str, ...] = ()  # the releases that only an older judge has passed

    @property
    def is_a_regression(self) -> bool:
        """Says whether it passes on a release that is older than the build it was found on."""
        passed = (name for name, answer in self.releases.items() if answer is Answer.ABSENT)
        own = Version.parse(self.machine.torch).order
        return any(Version.parse(name).order < own for name in passed)

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """Sorts silent before loud, a regression before an old bug, and a real model first."""
        is_silent = self.cause.kind == "mismatch"
        return not is_silent, not self.is_a_regression, self.source is not ProgramSource.MODELS

    def is_measured_on(self, release: str) -> bool:
        return release in self.releases and release not in self.unconfirmed

    def with_answer(self, release: str, answer: Answer) -> "Finding":
        rest = tuple(name for name in self.unconfirmed if name != release)
        return replace(self, releases={**self.releases, release: answer}, unconfirmed=rest)

    def of_older_judge(self) -> "Finding":
        """Marks the releases that it passed on as due to be measured again."""
        passed = (name for name, answer in self.releases.items() if answer is Answer.ABSENT)
        return replace(self, unconfirmed=tuple(passed))


@dataclass(kw_only=True)
class Progress:
    """Holds how far the hunt of one seed and shard has come."""

    machine: Machine
    rounds: int = 0
    seconds: float = 0.0
    tally: Counter[str] = field(default_factory=Counter)  # of programs, by how they ended
    tries: Counter[str] = field(default_factory=Counter)  # by arm, as are the next two
    finds: Counter[str] = field(default_factory=Counter)
    repeats: Counter[str] = field(default_factory=Counter)
    # For each source, its programs and the seconds that they took, with their leads followed up.
    programs: Counter[str] = field(default_factory=Counter)
    spent: dict[str, float] = field(default_factory=dict)
    waiting: list[Lead] = field(default_factory=list)

    def of_older_judge(self) -> "Progress":
        """Counts its agreements apart, since they no longer show that the build is clean."""
        tally = self.tally.copy()
        if agreed := tally.pop(HuntEnding.AGREED.value, 0):
            tally["agreed under an older judge"] += agreed
        return replace(self, tally=tally)

    def spend(self, source: ProgramSource, seconds: float) -> None:
        self.spent[source.value] = self.spent.get(source.value, 0) + seconds

    def weight(self, arm: str) -> float:
        """Weighs a choice. One that has led to a bug would mostly lead to that bug again."""
        return 1 / (1 + self.tries[arm] / 10 + 4 * (self.finds[arm] + self.repeats[arm]))


class Folder:
    """Keeps a hunt's files. Each belongs to one finding or shard, so folders merge by copying."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def progress_file(self, seed: int, shard: tuple[int, int]) -> Path:
        return self.path / "progress" / f"seed-{seed}-shard-{shard[0]}-of-{shard[1]}.json"

    def all_progress(self) -> list[Progress]:
        return [read(file, Progress) for file in sorted(self.path.glob("progress/*.json"))]

    def place_of(self, finding: Finding) -> Path:
        return self.path / "findings" / finding.cause.id

    def findings(self) -> list[Finding]:
        """Lists them by rank. Of two with one cause, the simpler stands for both."""
        found = [read(file, Finding) for file in self.path.glob("findings/*/finding.json")]
        found.sort(key=lambda finding: (len(finding.cause.traits), finding.cause.id))
        distinct = (
            finding
            for at, finding in enumerate(found)
            if not any(earlier.cause.explains(finding.cause) for earlier in found[:at])
        )
        return sorted(distinct, key=lambda finding: finding.rank)

    def add(self, finding: Finding) -> None:
        """Saves a finding. A repro that is there stays, since its reader may have edited it."""
        repro = self.place_of(finding) / "repro.py"
        saved = repro.with_name("finding.json")
        if (
            not repro.exists()
            or not saved.exists()
            or read(saved, Finding).script != finding.script
        ):
            write_keeping(repro, finding.script)
        write(self.place_of(finding) / "finding.json", finding)

    def remove(self, finding: Finding) -> None:
        """Deletes what `add` wrote, and the folder if nothing else is in it."""
        place = self.place_of(finding)
        for name in ("finding.json", "repro.py"):
            (place / name).unlink(missing_ok=True)
        with suppress(OSError):
            place.rmdir()


def write_keeping(file: Path, text: str, former: str | None = None) -> None:
    """Writes a file, and keeps a copy of what it held unless that is our own `former` text."""
    if file.is_file() and file.read_text("utf-8", "replace") not in (text, former):
        set_aside(file)
    write_whole(file, text)


def write(file: Path, value: Finding | Progress) -> None:
    write_whole(
        file, json.dumps({"schema": SCHEMA, "judge": JUDGE, **to_json(value)}, indent=1) + "\n"
    )


def read(file: Path, kind: type[T]) -> T:
    try:
        data = migrate.hunt_record(migrate.loads(file.read_bytes()))
        if (schema := data.pop("schema")) > SCHEMA:
            raise ValueError(f"it has format {schema}, which needs a newer Relapse")
        value = from_json(data, kind)
        return value.of_older_judge() if data["judge"] < JUDGE else value
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise RelapseError(
            f"Cannot resume from {file}: {error}. Move that file away, or give another -o."
        ) from None
