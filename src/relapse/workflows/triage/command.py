"""This module is the command `relapse triage`."""

from typing import Annotated

import typer

from relapse.builds.provider import provide
from relapse.workflows.shared import flags
from relapse.workflows.shared.output import print_json
from relapse.workflows.triage import report as report
from relapse.workflows.triage import triage


@flags.shared(without=("keep",))
def command(
    words: flags.Words = None,
    module: flags.Module = None,
    budget: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="Report what is known after this long."),
    ] = None,
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Write a report's first comment: the layer, the pass, what matters, and workarounds."""
    target, variables = flags.one_target(words, module, judging), judging.variables
    with provide(building.spec) as built:
        found = triage(target, built, variables, judging.options, budget)
    if as_json:
        print_json(**report.as_json(found))
    else:
        print(report.as_markdown(found), end="")
