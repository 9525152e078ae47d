"""The arguments and flags that several commands share."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds.provider import BuildSpec
from relapse.cli.output import progress
from relapse.execution.environment import cleared_variables, parse_settings
from relapse.model.case import DEVICES


def _pattern(text: str | None) -> str | None:
    try:
        return text and re.compile(text).pattern
    except re.error as error:
        raise typer.BadParameter(
            f"not a regular expression ({error}); escape ( ) [ ] . * +"
        ) from None


def _device(text: str | None) -> str | None:
    if text not in (None, *DEVICES):
        raise typer.BadParameter(f"choose from {', '.join(DEVICES)}")
    return text


def _of_build(*names: str, **settings: str) -> object:
    return typer.Option(*names, rich_help_panel="Build", **settings)  # type: ignore[arg-type]


Target = Annotated[
    str, typer.Argument(metavar="TARGET", help="A case's number or name, or a script's path.")
]
ScriptArguments = Annotated[
    list[str] | None, typer.Argument(metavar="[-- ARGUMENTS]", help="Passed to the script.")
]

Build = Annotated[
    str | None, _of_build("--build", help="A release, nightly, nightly:DATE or wheel.")
]
Python = Annotated[
    str | None, _of_build("--python", metavar="PATH", help="An interpreter with torch.")
]
Variant = Annotated[str | None, _of_build("--variant", help="The wheel's flavour: cpu, cu130, ...")]
With = Annotated[
    list[str] | None, _of_build("--with", metavar="PACKAGE", help="Install this too. Repeatable.")
]
Index = Annotated[str | None, _of_build("--index", metavar="URL", help="Another nightly index.")]

Device = Annotated[
    str | None, typer.Option("--device", callback=_device, help="Run a case on cpu or cuda alone.")
]
Match = Annotated[
    str | None,
    typer.Option("--match", metavar="PATTERN", callback=_pattern, help="Only this failure counts."),
]
Attempts = Annotated[
    int | None, typer.Option("--attempts", min=1, help="Tries before a bug counts as absent.")
]
Timeout = Annotated[
    float, typer.Option("--timeout", min=0, help="Seconds for each process; 0 for no limit.")
]
Env = Annotated[
    list[str] | None,
    typer.Option("--env", metavar="NAME=VALUE", help="Set in the child. Repeatable."),
]
Keep = Annotated[
    Path | None,
    typer.Option("--keep", metavar="DIR", help="Keep a failure's output and code here."),
]
Rtol = Annotated[float | None, typer.Option("--rtol", min=0, help="Relative tolerance.")]
Atol = Annotated[float | None, typer.Option("--atol", min=0, help="Absolute tolerance.")]
Strides = Annotated[bool, typer.Option("--strides", help="Compare strides too.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Jobs = Annotated[int, typer.Option("-j", "--jobs", min=1, help="Candidates to run at once.")]
Budget = Annotated[
    float, typer.Option("--budget", min=0, metavar="SECONDS", help="Stop reducing after this long.")
]
DEFAULT_JOBS = min(os.cpu_count() or 1, 4)  # each has a warm parent, and so its share of memory


def build_spec(
    build: str | None,
    python: str | None,
    variant: str | None,
    packages: list[str] | None,
    index: str | None,
) -> BuildSpec:
    return BuildSpec(
        build=build, python=python, variant=variant, packages=tuple(packages or ()), index=index
    )


def settings(env: list[str] | None) -> Mapping[str, str]:
    """The values of --env. It also says which inherited variables no child will see."""
    if cleared := cleared_variables():
        progress(f"cleared from the environment: {', '.join(cleared)}")
    return parse_settings(env or ())
