"""This module renders results as one HTML page, whose script draws it from the data made here."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from relapse.model.case import Case
from relapse.model.program import Program
from relapse.model.results import Result, Results
from relapse.model.verdict import Verdict
from relapse.storage import migrate
from relapse.storage.digests import digest_of
from relapse.storage.transitions import fails, shift_between
from relapse.workflows import suite
from relapse.workflows.diff.comparing import Side, bisect_command, sides_of, span_between
from relapse.workflows.listing.lookup import clues_of
from relapse.workflows.matrix.grid import Cell, Column, GridRow, grid_of, short_names
from relapse.workflows.show.sheet import sheet_of

_OLD_PASS = "An older judge passed it, and it has not been measured since."


class _Numbers(dict[Hashable, int]):
    """This gives each distinct value a number.

    Most values recur on many builds or in many cases, and are stored once.
    """

    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(value, len(self))


def page(results: Results, gaps: Sequence[str]) -> str:
    measured = {subject.area_and_name for subject in results.subjects.values()}
    installed = {suite.id_of(module): module for module in suite.installed_modules()}
    at_hand = suite.installed(
        (installed[name] for name in installed if name in measured), lenient=True
    )
    cases = {case.id: case for case in at_hand}
    results = migrate.with_todays_digests(results, at_hand)
    grid, sides = grid_of(results), sides_of(results)

    # A case that was skipped everywhere has no row in the grid, and must not vanish from here.
    rows, names = {row.subject.id: row for row in grid.rows}, short_names(results.subjects.values())
    for subject in results.subjects.values():
        rows.setdefault(
            subject.id, GridRow(subject, names[subject.id], (None,) * len(grid.columns))
        )
    tests: dict[str, dict[str, Result]] = {subject: {} for subject in rows}
    for result in (result for run in results.runs for result in run.results):
        tests[result.subject][result.variant] = result
    outcomes, tables = _Numbers(), _Numbers()

    def described(row: GridRow) -> dict[str, Any]:
        case, own = cases.get(row.subject.id), tests[row.subject.id].values()
        return {
            **asdict(row.subject),
            "name": row.name,
            "devices": sorted({test.device for test in own}),
            "sheet": case and asdict(sheet_of(case, row.name)),
            "edited": bool(case and _was_edited(case, row)),
            "cells": [[outcomes[_outcome(t)] for t in _deciding_first(c)] for c in row.cells],
            "tests": [_across(test, sides, outcomes, tables) for test in own],
        }

    subjects = [row.subject for row in rows.values()]
    data = {
        "cases": list(map(described, rows.values())),
        "clues": list(map(asdict, clues_of(subjects, at_hand, results))),
        "outcomes": list(outcomes),
        "tables": list(tables),
        "builds": list(map(_build, grid.columns)),
        "releases": [
            {
                "name": str(side.machine.version),
                "machine": side.ran_on,
                "remarks": side.remarks,
                "spans": [" ".join(span_between(side.machine, to.machine)) for to in sides],
            }
            for side in sides
        ],
        "gaps": gaps,
        "notes": grid.notes,
        "absent": len(installed.keys() - measured) if at_hand else 0,
    }
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.jinja").render(data=data)


def _across(test: Result, sides: list[Side], outcomes: _Numbers, tables: _Numbers) -> list[Any]:
    """Returns how one test ended on each release, with the shift between any two of its endings.

    The page only looks these up, so it cannot disagree with `relapse diff`.
    """
    endings, places = _Numbers(), []
    examples: dict[int, Result | None] = {}
    for side in sides:
        result = side.results.get(test.id)
        places.append(endings[result and (_outcome(result), result.failure)])
        examples.setdefault(places[-1], result)
    own = list(examples.values())
    table = tuple(tuple(shift_between(old, new) for new in own) for old in own)
    can_be_lost = any(fails(result) is False for result in own)
    return [
        test.variant,
        test.role,
        places,
        [result and outcomes[_outcome(result)] for result in own],
        tables[table],
        [bisect_command(r, ["%SPAN%"]) if r and can_be_lost and fails(r) else "" for r in own],
    ]


def _deciding_first(cell: Cell | None) -> list[Result]:
    return sorted(cell.tests, key=lambda test: test is not cell.deciding) if cell else []


def _outcome(test: Result) -> tuple[object, ...]:
    message = test.failure.message if test.failure else ""
    silent = bool(test.failure and test.failure.kind == "mismatch")
    more = "" if message in test.reason else message
    if test.is_old_pass:  # the page draws a case as not measured where its test was skipped
        verdict = Verdict.SKIPPED if test.is_unconfirmed else test.verdict
        return test.variant, verdict.value, _OLD_PASS, "", False, fails(test)
    return test.variant, test.verdict.value, test.reason, more, silent, fails(test)


def _was_edited(case: Case, row: GridRow) -> bool:
    ran = {cell.deciding.variant: cell.deciding.digest for cell in row.cells if cell}
    now = (v for v in case.variants() if ran.get(v.name))
    return any(ran[v.name] != digest_of(Program.of(v)) for v in now)


def _build(column: Column) -> dict[str, str]:
    settings = [f"{name}={value}" for name, value in column.run.env.items()]
    return {
        "label": column.label,
        "version": column.version,
        "device": column.device,
        "detail": column.detail,
        "machine": ", ".join([str(column.run.machine), *settings, column.run.date[:10]]),
    }
