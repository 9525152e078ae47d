"""This module is the command `relapse diff`."""

from dataclasses import replace
from enum import Enum
from typing import Annotated, Any

import typer

from relapse.builds.provider import provide
from relapse.model.errors import CannotTell
from relapse.process.runner import Runner
from relapse.storage.transitions import Shift, Transition
from relapse.workflows import suite
from relapse.workflows.diff.comparing import Diff, compare
from relapse.workflows.diff.report import as_markdown, as_text
from relapse.workflows.ranking import for_flag
from relapse.workflows.ranking.similar import ranked
from relapse.workflows.shared import flags
from relapse.workflows.shared.costs import change_to_json
from relapse.workflows.shared.output import print_json, show

_SIDE = "A results file, or FILE:VERSION for one of its builds."


class DiffFormat(str, Enum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"


@flags.shared(without=for_flag.UNUSED)
def command(
    before: Annotated[str, typer.Argument(metavar="A", help=_SIDE)],
    after: Annotated[str, typer.Argument(metavar="B", help=_SIDE)],
    form: Annotated[DiffFormat, typer.Option("--format")] = DiffFormat.TERMINAL,
    program: for_flag.For = None,
    costs: flags.Costs = None,
    as_json: flags.Json = False,
    *,
    judging: flags.Judging,
    building: flags.Building,
) -> None:
    """What do I gain and lose by going from A to B? Exits 1 if a test that passed now fails."""
    limits = flags.limits(costs, judging)
    diff = replace(compare(before, after), limits=limits)
    if program is not None:
        spec, variables = building.spec, judging.variables
        with provide(spec) as built, Runner(built, isolation="spawn", env=variables) as runner:
            ours = for_flag.traced(program, runner, judging)
        diff = replace(diff, nearness={n.case.id: n for n in ranked(suite.installed(), ours)})
    if as_json:
        print_json(
            before=diff.before.machine,
            after=diff.after.machine,
            gaps=[*diff.before.gaps, *diff.after.gaps],
            disputed=sorted({*diff.before.disputed, *diff.after.disputed}),
            unmeasured=diff.unmeasured,
            counts=[
                {"test": change.latest.id, "changes": [count._asdict() for count in counts]}
                for change, counts in diff.recounted
            ],
            costs=[
                {"test": change.latest.id, **change_to_json(cost)} for change, cost in diff.costs
            ],
            **{
                shift.value: [_to_json(diff, change) for change in diff.of(shift)]
                for shift in Shift
                if shift is not Shift.PASSING
            },
        )
    else:
        show((as_markdown if form is DiffFormat.MARKDOWN else as_text)(diff).rstrip("\n"))
    if diff.of(Shift.LOST) or diff.dearer:
        raise typer.Exit(1)
    if diff.doubt:
        raise CannotTell(f"No loss was found, but there could be one. {diff.doubt}")


def _to_json(diff: Diff, change: Transition) -> dict[str, Any]:
    return {
        "test": change.latest.id,
        "before": change.before,
        "after": change.after,
        "bisect": diff.bisect_command(change) or None,
        **(
            {}
            if diff.nearness is None
            else for_flag.to_json(diff.nearness.get(change.latest.subject))
        ),
    }
