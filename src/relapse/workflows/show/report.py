"""This module lays one case out for a terminal."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from relapse.model.case import Case
from relapse.storage.transitions import fails
from relapse.workflows.listing import advice
from relapse.workflows.listing.device_kinds import DeviceKind
from relapse.workflows.matrix.grid import Grid
from relapse.workflows.show.sheet import Fact, Sheet


def lines(forms: Sequence[tuple[Case, Sheet]], grid: Grid) -> Iterator[str]:
    """Yields the lines for a report's forms. They share a repro, so that is given once."""
    case, sheet = forms[0]
    script = sheet.scripts[sheet.devices[0]]
    which = f", as it runs {case.form}" if len(forms) > 1 or script != sheet.source else ""
    yield from textwrap.wrap(case.title, 100)
    yield from ("", *textwrap.wrap(sheet.cause, 100)) if sheet.cause else ()
    yield from ("", f"Repro ({case.repro}){which}", "", textwrap.indent(script.rstrip(), "    "))
    for case, sheet in forms:
        name = f"{case.name}::{case.form}"
        yield from ("", name)
        yield from (f"  {fact.label:9} {_spelt(fact)}" for fact in sheet.facts)
        yield from [f"  {'Calls':9} {sheet.arguments}"] if sheet.arguments else ()
        if sheet.scripts[sheet.devices[0]] != script:
            yield f"  {'Script':9} `relapse show {name}` prints this form's own."
        yield ""
        yield from (f"  What to do    {line}" for line in advice.lines(sheet.advice, sheet.devices))
        if case.declared.windows and not sheet.advice:
            yield "  No fixed release is known, and no workaround has been tested."
        for control in sheet.controls:
            yield from (
                "",
                f"  Triggered by  {control.triggers}",
                f"  Avoided by    {control.avoids}",
            )
        for kind in (kind for kind in DeviceKind if kind.device in sheet.devices):
            yield from ("", *_measured(case, kind, grid))
        yield from ("", "  No build but these was run. To test yours:", f"  $ {sheet.command}")


def _spelt(fact: Fact) -> str:
    return f"{fact.words} {fact.link}" if fact.words_add_to_link else fact.link or fact.words


def _measured(case: Case, kind: DeviceKind, grid: Grid) -> Iterator[str]:
    builds: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in grid.columns:
        cell = column.cells.get(case.id)
        if cell and DeviceKind.of(column.run.machine, column.device) is kind:
            word = {True: "fails", False: "passes", None: "has no answer"}[fails(cell.deciding)]
            word = "passed under an older judge" if cell.deciding.is_old_pass else word
            detail = column.detail.removeprefix(DeviceKind.EMULATED.value).strip()
            builds[word, cell.deciding.reason].append(f"{column.version} {detail}".strip())
    if not builds:
        yield f"  On {kind.words}, it was not run"
    for (word, reason), names in builds.items():
        yield f"  On {kind.words}, it {word} on {', '.join(names)}"
        yield from [f"      {reason}"] if reason else ()
