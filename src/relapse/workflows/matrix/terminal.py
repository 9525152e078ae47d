"""This module renders the grid for a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from relapse.model.text import plain
from relapse.model.verdict import Verdict
from relapse.workflows.matrix.grid import SYMBOLS, Cell, Column, Grid

_TOTALS = "failing"


def page(grid: Grid, gaps: Sequence[str] = (), *, colour: bool = True) -> str:
    """Returns the grid as text.

    With `colour`, it has colours if stdout is a terminal that takes them.
    """
    console = Console(soft_wrap=True, color_system="auto" if colour else None)
    with console.capture() as captured:
        for line in (
            *_table(grid),
            *_remarks(grid),
            *(Text(plain(gap), "bold red") for gap in gaps),
        ):
            line.rstrip()
            console.print(line)
    return captured.get()


def _style(verdict: Verdict) -> str:
    if verdict.red:
        return "bold red"
    return {Verdict.KNOWN: "yellow", Verdict.FIXED: "bold green"}.get(verdict, "dim")


def _heading(column: Column) -> tuple[str, str, str, str]:
    base, _, date = column.version.partition(".dev")
    return base, date, plain(column.device), plain(column.detail)


def _mark(cell: Cell | None) -> tuple[str, str]:
    if cell is None:
        return "", ""
    if cell.deciding.is_old_pass:
        return "?", "dim"
    return SYMBOLS[cell.verdict] + ("*" if cell.silent else ""), _style(cell.verdict)


def _table(grid: Grid) -> Iterator[Text]:
    if not grid.rows:
        return
    headings = [_heading(column) for column in grid.columns]
    widths = [max(map(len, heading)) for heading in headings]
    margin = max(len(_TOTALS), *(len(plain(row.name)) for row in grid.rows))

    def line(name: str, marks: list[tuple[str, str]]) -> Text:
        padded = ((f"  {text:{w}}", style) for (text, style), w in zip(marks, widths, strict=True))
        return Text.assemble(name.ljust(margin), *padded)

    for words in filter(any, zip(*headings, strict=True)):
        yield line("", [(word, "bold") for word in words])
    for row in grid.rows:
        yield line(plain(row.name), [_mark(cell) for cell in row.cells])
    yield line(_TOTALS, [(str(column.failing), "bold") for column in grid.columns])
    legend = "  ".join(f"{symbol} {verdict.value}" for verdict, symbol in SYMBOLS.items())
    if any(cell.deciding.is_old_pass for column in grid.columns for cell in column.cells.values()):
        legend += "  ? passed by an older judge"
    yield Text(f"\n{legend}  * wrong result with no error", "dim")


def _remarks(grid: Grid) -> Iterator[Text]:
    if news := grid.news():
        yield Text()
    for row, column, cell in news:
        verdict = (f"{cell.verdict.value:9}", _style(cell.verdict))
        where = f"{row.name}[{cell.deciding.variant}] on {column.version}"
        yield Text.assemble(verdict, plain(f" {where}  {cell.deciding.reason}"))
    yield from (Text(plain(note), "dim") for note in grid.notes)
