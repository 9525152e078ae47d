"""This module renders the grid as Markdown, for a job summary or a comment."""

from collections.abc import Iterable, Sequence

from relapse.model.verdict import Verdict
from relapse.workflows.matrix.grid import Cell, Grid
from relapse.workflows.shared import markup

LIMIT_BYTES = 1_000_000  # GitHub drops a step's summary whole if it is over 1 MiB
_CUT = "\n**The rest is left out, to stay within 1 MiB.**\n"


def fitted(pieces: Iterable[str]) -> str:
    """Returns as many of the pieces as fit, one to a line. The most important must come first."""
    kept: list[str] = []
    size = 0
    for piece in pieces:
        size += len(piece.encode(errors="replace")) + 1
        if size > LIMIT_BYTES:
            return "".join(kept) + _CUT
        kept.append(piece + "\n")
    return "".join(kept)


def page(grid: Grid, gaps: Sequence[str]) -> str:
    lines = ["## Relapse results", ""]
    lines += [f"> **{markup.text(gap)}**\n" for gap in gaps]
    lines += markup.table(
        ("Build", *(verdict.value for verdict in Verdict), "Machine"),
        (
            (
                markup.text(column.label),
                *(str(column.counts[verdict] or "") for verdict in Verdict),
                markup.text(str(column.run.machine)),
            )
            for column in grid.columns
        ),
    )
    lines += [f"\n{markup.text(note)}" for note in grid.notes]
    if news := grid.news():
        lines += ["", "### Not as declared", ""]
    for row, column, cell in news:
        test = markup.code(f"{row.name}[{cell.deciding.variant}]")
        said = f"on {markup.text(column.label)} {markup.code(cell.deciding.reason)}"
        lines.append(f"- **{cell.verdict.value}** {test} {said}".rstrip())
    lines += ["", "### Cases", "", "*silent* marks a wrong result with no error.", ""]
    lines += markup.table(
        ("Case", *(markup.text(column.label) for column in grid.columns)),
        (
            (markup.link(markup.code(row.name), row.subject.link), *map(_word, row.cells))
            for row in grid.rows
        ),
    )
    return fitted(lines)


def _word(cell: Cell | None) -> str:
    if cell is None:
        return ""
    if cell.deciding.is_old_pass:
        return "*older judge's pass*"
    word = cell.verdict.value
    word = f"**{word}**" if cell.verdict.red or cell.verdict is Verdict.FIXED else word
    return f"{word} *silent*" if cell.silent else word
