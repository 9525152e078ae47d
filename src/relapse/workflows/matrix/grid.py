"""This module lays results out as a grid of cases by build, which every kind of report renders."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from relapse.model.program import Subject
from relapse.model.results import Result, Results, Run
from relapse.model.verdict import Verdict
from relapse.workflows.matrix.pooling import as_one, pooled

SYMBOLS = {
    Verdict.PASS: ".",
    Verdict.FIXED: "F",
    Verdict.KNOWN: "x",
    Verdict.REGRESSED: "R",
    Verdict.CHANGED: "C",
    Verdict.INVALID: "!",
    Verdict.SKIPPED: "s",
}


@dataclass(frozen=True)
class Cell:
    """This is the tests of one case on one build and device, and the one that speaks for them."""

    deciding: Result
    tests: tuple[Result, ...]

    @property
    def verdict(self) -> Verdict:
        return self.deciding.verdict

    @property
    def is_fixed(self) -> bool:
        return self.verdict is Verdict.FIXED and not self.deciding.is_old_pass

    @property
    def silent(self) -> bool:
        """Says whether it shows a wrong result with no error."""
        failure = self.deciding.failure
        return self.shows_failure and failure is not None and failure.kind == "mismatch"

    @property
    def shows_failure(self) -> bool:
        return self.verdict.shows_bug or self.verdict is Verdict.CHANGED


@dataclass(frozen=True)
class Column:
    run: Run  # its machine names each one that the column ran on
    device: str
    detail: str  # what tells it from the other columns of its version
    cells: dict[str, Cell]  # by subject

    @property
    def version(self) -> str:
        return self.run.machine.torch.partition("+")[0]

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.version, self.device, self.detail)))

    @cached_property
    def counts(self) -> Counter[Verdict]:
        """Counts the verdicts, of which an older judge's pass is none."""
        return Counter(c.verdict for c in self.cells.values() if not c.deciding.is_old_pass)

    @property
    def failing(self) -> int:
        return sum(cell.shows_failure for cell in self.cells.values())

    @property
    def silent(self) -> int:
        return sum(cell.silent for cell in self.cells.values())

    @property
    def ran(self) -> int:
        return len(self.cells) - self.counts[Verdict.SKIPPED]


@dataclass(frozen=True)
class GridRow:
    subject: Subject
    name: str
    cells: tuple[Cell | None, ...]

    @property
    def silent(self) -> bool:
        return any(cell.silent for cell in self.cells if cell)


@dataclass(frozen=True)
class Grid:
    columns: tuple[Column, ...]
    rows: tuple[GridRow, ...]
    notes: tuple[str, ...]  # these name what has no column, and an older judge's passes

    def news(self) -> list[tuple[GridRow, Column, Cell]]:
        """Returns the cells that are not as declared: first the red ones, then the fixes."""
        found = [
            (row, column, cell)
            for row in self.rows
            for column, cell in zip(self.columns, row.cells, strict=True)
            if cell and (cell.verdict.red or cell.is_fixed)
        ]
        return sorted(found, key=lambda news: not news[2].verdict.red)


def grid_of(results: Results) -> Grid:
    by_device: dict[str, list[Run]] = defaultdict(list)
    notes = Counter[str]()
    for run in results.runs:
        for device in dict.fromkeys(result.device for result in run.results):
            tests = tuple(result for result in run.results if result.device == device)
            if all(test.verdict is Verdict.SKIPPED for test in tests):
                reason = Counter(test.reason for test in tests).most_common(1)[0][0]
                notes[f"Every {device} test was skipped ({reason})"] += 1
            else:
                by_device[device].append(replace(run, results=tests))
    columns = []
    for device, own in by_device.items():
        pools = pooled(own)
        runs = [as_one(pool) for pool in pools]
        for run, pool in zip(runs, pools, strict=True):
            columns.append(Column(run, device, _detail(run, pool, runs), _cells(run.results)))
    columns.sort(key=lambda column: (column.device, column.run.machine.version.order))

    names = short_names(results.subjects.values())
    rows = (
        GridRow(
            subject, names[subject.id], tuple(column.cells.get(subject.id) for column in columns)
        )
        for subject in results.subjects.values()
    )
    return Grid(
        tuple(columns),
        tuple(row for row in rows if any(row.cells)),
        (
            *(f"{note} on {count} of {len(results.runs)} builds." for note, count in notes.items()),
            *_old_passes(columns),
        ),
    )


def _old_passes(columns: Sequence[Column]) -> Iterator[str]:
    roles = Counter(r.role for column in columns for r in column.run.results if r.is_old_pass)
    if roles:
        counts = " and ".join(f"{count:,} {role}" for role, count in sorted(roles.items()))
        yield f"An older judge gave {counts} passes. `relapse matrix` measures them again."


def short_names(subjects: Iterable[Subject]) -> dict[str, str]:
    """Returns, by id, what a command takes as its TARGET.

    The form is named where there are several.
    """
    by_id = {subject.id: subject for subject in subjects}
    forms = Counter(subject.name for subject in by_id.values())
    return {
        s.id: f"{s.name}::{s.form}" if s.form and forms[s.name] > 1 else s.name
        for s in by_id.values()
    }


def _cells(tests: Iterable[Result]) -> dict[str, Cell]:
    by_subject: dict[str, list[Result]] = defaultdict(list)
    for test in tests:
        by_subject[test.subject].append(test)
    cells = {}
    for subject, own in by_subject.items():
        own.sort(key=lambda test: test.role != "compiled")
        # A failed control voids the case, and one that passed says nothing about the bug.
        telling = [t for t in own if t.verdict.red] or [t for t in own if t.role == "compiled"]
        if telling:
            cells[subject] = Cell(telling[0], tuple(own))
    return cells


_TRAITS: tuple[Callable[[Run], str], ...] = (
    lambda run: run.machine.torch.partition("+")[2],
    lambda run: run.machine.gpu.name if run.machine.gpu else "",
    lambda run: run.machine.cpu,
    lambda run: " ".join(f"{name}={value}" for name, value in run.env.items()),
    lambda run: "patched" if run.machine.patched else "",
    lambda run: run.machine.commit[:7],
    lambda run: f"Python {run.machine.python}",
    lambda run: run.machine.compiler or "no C++ compiler",
    lambda run: f"Triton {run.machine.triton}" if run.machine.triton else "no Triton",
)


def _detail(run: Run, pool: Sequence[Run], runs: Sequence[Run]) -> str:
    """Names the first traits that tell `run`, made from `pool`, from others of its version."""
    version = run.machine.torch.partition("+")[0]
    rivals = [r for r in runs if r is not run and r.machine.torch.partition("+")[0] == version]
    rivals = [rival for rival in rivals if rival.machine.is_emulated == run.machine.is_emulated]
    words = ["emulated"] if run.machine.is_emulated else []
    for trait in _TRAITS:
        alike = [rival for rival in rivals if trait(rival) == trait(run)]
        # A trait in which the pool's own machines differ, as in "AVX2 and AVX512", is left out.
        if len(alike) < len(rivals) and trait(run) in map(trait, pool):
            words.append(trait(run))
        rivals = alike
    return " ".join(filter(None, words))
