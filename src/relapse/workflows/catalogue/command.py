"""This module is the command `relapse catalogue`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from relapse.model.errors import RelapseError
from relapse.storage import results as store
from relapse.storage.files import write_whole
from relapse.storage.rejudging import judged_again
from relapse.workflows import suite
from relapse.workflows.catalogue import report
from relapse.workflows.shared.output import progress


def command(
    results: Annotated[
        Path | None, typer.Option(help="The suite's results/current.json by default.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The suite's docs/catalogue.md by default."),
    ] = None,
) -> None:
    """Write the catalogue of cases. Exits 1 if the results disagree with what they declare."""
    root = suite.default_root()
    stored = store.read(results or root / store.CURRENT)
    cases = suite.load(root)
    judged = judged_again(stored, cases)
    page = output or root / "docs" / "catalogue.md"
    store.refuse_to_replace(page)
    if not output and page.is_file() and report.MARK.encode() not in page.read_bytes():
        raise RelapseError(
            f"{page} was not written by this command, and is left as it is. Name a file with -o."
        )
    repros = os.path.relpath(root / "repros", page.parent)
    write_whole(
        page, report.page(cases, judged, repros if repros.startswith("..") else f"./{repros}")
    )
    print(f"wrote {os.path.relpath(page)}")
    if objections := report.objections(cases, judged):
        progress("\n".join([*objections, "`relapse matrix` measures a case, and shows its range."]))
        raise typer.Exit(1)
