"""This module renders results as one HTML page, whose script draws it from the data made here."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from relapse.model.case import Case
from relapse.model.program import Program
from relapse.model.results import Result, Results
from relapse.model.versions import Version
from relapse.storage import migrate
from relapse.storage import results as store
from relapse.storage.digests import digest_of
from relapse.workflows import suite
from relapse.workflows.listing import search
from relapse.workflows.listing.device_kinds import DeviceKind
from relapse.workflows.listing.lookup import clues_of
from relapse.workflows.matrix.grid import Cell, Column, GridRow, grid_of, short_names
from relapse.workflows.report import upgrades
from relapse.workflows.report.upgrades import Numbering, outcome_of
from relapse.workflows.show.sheet import sheet_of


def page(results: Results, gaps: Sequence[str], files: Mapping[Path, Results] | None = None) -> str:
    """Returns the page. `files` are those that `results` came from, for its commands to name."""
    measured = {subject.area_and_name for subject in results.subjects.values()}
    installed = {suite.id_of(module): module for module in suite.installed_modules()}
    at_hand = suite.installed(
        (installed[name] for name in installed if name in measured), lenient=True
    )
    cases = {case.id: case for case in at_hand}
    forms = defaultdict(list)
    for case in at_hand:
        forms[case.repro].append(case)
    results = migrate.with_todays_digests(results, at_hand)
    grid = grid_of(results)

    names = {run.machine.version: run.machine.torch.partition("+")[0] for run in results.runs}
    versions = sorted(names, key=lambda version: version.order)
    kinds = _kinds(results, at_hand)
    sides = {kind: upgrades.sides_on(kind, results, versions) for kind in kinds}

    # A case that was skipped everywhere has no row in the grid, and must not vanish from here.
    rows, short = {row.subject.id: row for row in grid.rows}, short_names(results.subjects.values())
    for subject in results.subjects.values():
        rows.setdefault(
            subject.id, GridRow(subject, short[subject.id], (None,) * len(grid.columns))
        )
    tests: dict[str, dict[str, Result]] = {subject: {} for subject in rows}
    for result in (result for run in results.runs for result in run.results):
        tests[result.subject][result.variant] = result
    outcomes, tables = Numbering(), Numbering()

    def described(row: GridRow) -> dict[str, Any]:
        case, own = cases.get(row.subject.id), tests[row.subject.id].values()
        sheet = asdict(sheet_of(case, row.name, forms[case.repro])) if case else None
        devices = {test.device for test in own} | set(sheet["devices"] if sheet else ())
        return {
            **asdict(row.subject),
            "name": row.name,
            "devices": [kind for kind in kinds if any(map(kind.runs, devices))],
            "sheet": sheet and {**sheet, "source": None},  # its scripts stand for that
            "highImpact": bool(case and case.declared.impacts),
            "edited": bool(case and _was_edited(case, row)),
            "cells": [[outcomes[outcome_of(t)] for t in _deciding_first(c)] for c in row.cells],
            "tests": {
                kind.value: [
                    upgrades.across(test, sides[kind], outcomes, tables)
                    for test in own
                    if kind.runs(test.device)
                ]
                for kind in kinds
            },
        }

    subjects = [row.subject for row in rows.values()]
    data = {
        "cases": list(map(described, rows.values())),
        "clues": list(map(asdict, clues_of(subjects, at_hand, results))),
        "search": {"patterns": search.PATTERNS, "limits": search.LIMITS},
        "outcomes": list(outcomes),
        "tables": list(tables),
        "builds": list(map(_build, grid.columns)),
        "releases": [{"name": names[v], "files": _files_with(v, files or {})} for v in versions],
        "devices": [
            {
                "id": kind.value,
                "label": kind.label,
                "words": kind.words,
                "name": kind.device,
                "sides": upgrades.described(sides[kind], kind),
            }
            for kind in kinds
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


def _kinds(results: Results, cases: Sequence[Case]) -> list[DeviceKind]:
    """Returns those that have results, and those on which a case could have been measured."""
    ran = {(run.machine, result.device) for run in results.runs for result in run.results}
    found = {DeviceKind.of(machine, device) for machine, device in ran}
    devices = {device for _, device in ran} | {v.device for case in cases for v in case.variants()}
    return [kind for kind in DeviceKind if kind in found or kind.value in devices]


def _files_with(version: Version, files: Mapping[Path, Results]) -> list[str]:
    """Returns the files that have this version's results, as words of a command."""
    own = [f for f, part in files.items() if any(r.machine.version == version for r in part.runs)]
    if not all(map(store.exists, own)):  # a pipe cannot be read again
        return []
    return [shlex.quote(f"./{f}" if str(f).startswith("-") else str(f)) for f in own]


def _deciding_first(cell: Cell | None) -> list[Result]:
    return sorted(cell.tests, key=lambda test: test is not cell.deciding) if cell else []


def _was_edited(case: Case, row: GridRow) -> bool:
    ran = {cell.deciding.variant: cell.deciding.digest for cell in row.cells if cell}
    now = (v for v in case.variants() if ran.get(v.name))
    return any(ran[v.name] != digest_of(Program.of(v)) for v in now)


def _build(column: Column) -> dict[str, str]:
    settings = [f"{name}={value}" for name, value in column.run.env.items()]
    return {
        "label": column.label,
        "version": column.version,
        "device": DeviceKind.of(column.run.machine, column.device).value,
        "detail": column.detail.removeprefix(DeviceKind.EMULATED.value).strip(),
        "machine": ", ".join([str(column.run.machine), *settings, column.run.date[:10]]),
    }
