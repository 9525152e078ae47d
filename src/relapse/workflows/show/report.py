"""This module lays one case out for a terminal."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from relapse.model.case import Case
from relapse.storage.transitions import fails
from relapse.workflows.matrix.grid import Grid
from relapse.workflows.show.sheet import Sheet


def lines(forms: Sequence[tuple[Case, Sheet]], grid: Grid) -> Iterator[str]:
    """Yields the lines for a report's forms. They share a repro, so that is given once."""
    case, sheet = forms[0]
    yield from textwrap.wrap(case.title, 100)
    yield from ("", *textwrap.wrap(sheet.cause, 100)) if sheet.cause else ()
    yield from ("", f"Repro ({case.repro})", "", textwrap.indent(sheet.source.rstrip(), "    "))
    for case, sheet in forms:
        yield from ("", f"{case.name}::{case.form}")
        yield from (f"  {fact.label:9} {fact.link or fact.words}" for fact in sheet.facts)
        yield from [f"  {'Calls':9} {sheet.arguments}"] if sheet.arguments else ()
        for control in sheet.controls:
            yield from (
                "",
                f"  Triggered by  {control.triggers}",
                f"  Avoided by    {control.avoids}",
            )
            yield from [f"  Workaround    {control.workaround}"] if control.workaround else ()
        if not any(control.workaround for control in sheet.controls):
            yield from ("", "  No workaround is known.")
        for device in sheet.devices:
            yield from ("", *_measured(case, device, grid))
        yield from (
            "",
            "  Any build not named here is unmeasured. To test yours:",
            f"  $ {sheet.command}",
        )


def _measured(case: Case, device: str, grid: Grid) -> Iterator[str]:
    builds: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in grid.columns:
        if column.device == device and (cell := column.cells.get(case.id)):
            word = {True: "fails", False: "passes", None: "not measured"}[fails(cell.deciding)]
            word = "passed under an older judge" if cell.deciding.is_old_pass else word
            builds[word, cell.deciding.reason].append(f"{column.version} {column.detail}".strip())
    if not builds:
        yield f"  On {device}: not measured"
    for (word, reason), names in builds.items():
        yield f"  On {device}, {word} on {', '.join(names)}"
        yield from [f"      {reason}"] if reason else ()
