"""This module is the command `relapse report`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from relapse.model.errors import RelapseError
from relapse.storage import merging
from relapse.storage import results as store
from relapse.storage.files import write_whole
from relapse.workflows.matrix import markdown, terminal
from relapse.workflows.matrix.grid import grid_of
from relapse.workflows.report import html
from relapse.workflows.shared.output import progress


class ReportFormat(str, Enum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"
    HTML = "html"
    JSON = "json"


_BY_SUFFIX = {".md": ReportFormat.MARKDOWN, ".html": ReportFormat.HTML, ".json": ReportFormat.JSON}


def command(
    files: Annotated[list[Path], typer.Argument(metavar="RESULTS...", help="Results files.")],
    form: Annotated[
        ReportFormat | None, typer.Option("--format", help="By default, as --output's suffix says.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write to this file.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Give the merged results, as a results file.")
    ] = False,
) -> None:
    """Merge stored results, and show them in the terminal, as Markdown or as an HTML page."""
    form = ReportFormat.JSON if as_json else form or _BY_SUFFIX.get(output.suffix if output else "")
    parts = [store.read(file) for file in files]
    if output and form is not ReportFormat.JSON:
        store.refuse_to_replace(output)
    results, gaps = merging.merged(parts), merging.gaps(parts)
    if not results.runs:
        raise RelapseError(f"{files[0]} holds no results. Run the tests again to replace it.")
    # An empty shard has no run in which to say which one it is.
    gaps += [
        f"{f} holds no results." for f, part in zip(files, parts, strict=True) if not part.runs
    ]

    if form is ReportFormat.JSON:
        text = store.dumps(results)
    elif form is ReportFormat.HTML:
        text = html.page(results, gaps, dict(zip(files, parts, strict=True)))
    elif form is ReportFormat.MARKDOWN:
        text = markdown.page(grid_of(results), gaps)
    else:
        text = terminal.page(grid_of(results), gaps, colour=output is None)
    if output or form is ReportFormat.JSON:
        for gap in gaps:
            progress(gap)
    if output and form is ReportFormat.JSON:
        save = store.add if store.folder_for(output) else store.write
        for copy in save(output, results):
            progress(f"A file that did not hold results was in the way, and is kept as {copy}.")
    elif output:
        write_whole(output, text)
    else:
        print(text, end="")
