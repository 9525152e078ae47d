"""The grid as one HTML page that needs no other file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from relapse.model.results import Result
from relapse.model.verdict import Verdict
from relapse.reports.grid import Cell, Column, Grid

_MEANINGS = {
    Verdict.PASS: "agrees with eager",
    Verdict.KNOWN: "fails, as declared",
    Verdict.FIXED: "passes where it is declared broken",
    Verdict.REGRESSED: "fails where it is declared good",
    Verdict.CHANGED: "fails in another way than declared",
    Verdict.INVALID: "eager or a control failed, or the run proves nothing",
    Verdict.SKIPPED: "the machine lacks something",
}


@dataclass(frozen=True)
class _Chart:
    """The builds of one device. A build that ran few cases would only look healthy."""

    bars: dict[str, list[Column]]
    left_out: list[Column]
    tallest: int


def page(grid: Grid, gaps: Sequence[str]) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["web"] = lambda address: re.match("https?://", address)
    templates.filters["spans"] = lambda words: re.split("`([^`]+)`", words)
    outcomes: dict[tuple[str, ...], int] = {}  # most recur on many builds, and are stored once

    def numbered(cell: Cell | None) -> list[int]:
        tests = cell.tests if cell else ()
        return [outcomes.setdefault(_outcome(test), len(outcomes)) for test in tests]

    cells = [[numbered(cell) for cell in row.cells] for row in grid.rows]
    builds = [(column.label, _described(column)) for column in grid.columns]
    return templates.get_template("page.jinja").render(
        grid=grid,
        gaps=gaps,
        chart=_chart(grid.columns),
        red=sum(cell.verdict.red for _, _, cell in grid.news()),
        layers=sorted({row.subject.layer for row in grid.rows} - {""}),
        meanings=_MEANINGS,
        data={"cells": cells, "outcomes": list(outcomes), "builds": builds},
    )


def _outcome(test: Result) -> tuple[str, ...]:
    message = test.failure.message if test.failure else ""
    return test.variant, test.verdict.value, test.reason, "" if message in test.reason else message


def _described(column: Column) -> str:
    settings = [f"{name}={value}" for name, value in column.run.env.items()]
    return ", ".join([str(column.run.machine), *settings, column.run.date[:10]])


def _chart(columns: Sequence[Column]) -> _Chart:
    most: dict[str, int] = defaultdict(int)
    for column in columns:
        most[column.device] = max(most[column.device], column.ran)
    bars: dict[str, list[Column]] = defaultdict(list)
    left_out: list[Column] = []
    for column in columns:
        comparable = column.ran >= 0.75 * most[column.device]
        (bars[column.device] if comparable else left_out).append(column)
    return _Chart(bars, left_out, max([1, *(column.failing for column in columns)]))
