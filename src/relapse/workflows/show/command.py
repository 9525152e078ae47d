"""This module is the command `relapse show`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from relapse.model.errors import RelapseError
from relapse.model.program import Subject
from relapse.workflows import suite
from relapse.workflows.listing import lookup
from relapse.workflows.listing.search import numbers_in
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.shared import flags, targets
from relapse.workflows.shared.output import print_json, show
from relapse.workflows.show.report import lines
from relapse.workflows.show.sheet import sheet_of


def command(
    name: Annotated[
        str,
        typer.Argument(metavar="CASE", help="A case's number or name, or its report's address."),
    ],
    as_json: flags.Json = False,
) -> None:
    """Show a case: its repro, what triggers it and what avoids it, and where it was measured."""
    numbers = [] if Path(name).exists() else numbers_in(name)
    cases = targets.resolve(str(numbers[0]) if numbers else name).cases
    if not cases:
        raise RelapseError(f"{name} is no case. `relapse list --for {name}` finds those near it.")
    one = len(cases) == 1 and "::" not in name
    every = {module: suite.load_module(module) for module in {case.module for case in cases}}
    forms = [
        (c, sheet_of(c, c.name if one else f"{c.name}::{c.form}", every[c.module])) for c in cases
    ]
    grid = grid_of(lookup.stored_for(cases))
    if not as_json:
        show(*lines(forms, grid))
        return
    print_json(
        cases=[
            {
                **asdict(Subject.of(case)),
                **asdict(sheet),
                "measured": {
                    c.label: c.cells[case.id].deciding for c in grid.columns if case.id in c.cells
                },
            }
            for case, sheet in forms
        ]
    )
