"""This module is the command `relapse port`."""

from typing import Annotated

import typer

from relapse.model.errors import RelapseError
from relapse.workflows.conventions import missing_parts
from relapse.workflows.port.porting import ported
from relapse.workflows.shared import flags, targets
from relapse.workflows.shared.output import print_json


def command(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case's number or name.")],
    as_json: flags.Json = False,
) -> None:
    """Print a case as a test in the style of PyTorch's own suite, for the PR that fixes it."""
    if not (forms := targets.resolve(case).cases):
        raise RelapseError(f"{case} is a script. Make a case of it first, with `relapse add`.")
    if unfit := [problem for form in forms for problem in missing_parts(form)]:
        raise RelapseError(f"{forms[0].name} cannot be ported. {unfit[0]}")
    if as_json:
        print_json(case=forms[0].name, test=ported(forms))
    else:
        print(ported(forms), end="")
