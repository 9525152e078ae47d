"""relapse diff"""

from enum import Enum
from typing import Annotated, Any

import typer

from relapse.cli import flags
from relapse.cli.output import print_json
from relapse.model.errors import CannotTell
from relapse.model.transitions import Shift, Transition
from relapse.reports.diff import as_markdown, as_text
from relapse.workflows.diff import Diff, compare

_SIDE = "A results file, or FILE:VERSION for one of its builds."


class Format(str, Enum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"


def command(
    before: Annotated[str, typer.Argument(metavar="A", help=_SIDE)],
    after: Annotated[str, typer.Argument(metavar="B", help=_SIDE)],
    form: Annotated[Format, typer.Option("--format")] = Format.TERMINAL,
    as_json: flags.Json = False,
) -> None:
    """What do I gain and lose by going from A to B? Exits 1 if a test that passed now fails."""
    diff = compare(before, after)
    if as_json:
        print_json(
            before=diff.before.machine,
            after=diff.after.machine,
            gaps=[*diff.before.gaps, *diff.after.gaps],
            **{
                shift.value: [_to_json(diff, change) for change in diff.of(shift)]
                for shift in Shift
                if shift is not Shift.PASSING
            },
        )
    else:
        print(as_markdown(diff) if form is Format.MARKDOWN else as_text(diff), end="")
    if diff.of(Shift.LOST):
        raise typer.Exit(1)
    if diff.doubt:
        raise CannotTell(f"No loss was found, but there could be one. {diff.doubt}")


def _to_json(diff: Diff, change: Transition) -> dict[str, Any]:
    return {
        "test": change.latest.id,
        "before": change.before,
        "after": change.after,
        "bisect": diff.bisect_command(change) or None,
    }
