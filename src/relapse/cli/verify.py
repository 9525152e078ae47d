"""relapse verify"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from relapse.builds.provider import BuildSpec, provide
from relapse.cli import flags
from relapse.cli.output import print_json, progress
from relapse.execution.runner import DEFAULT_LIMIT
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.verification import Ruling
from relapse.reports import verify as report
from relapse.workflows import suite
from relapse.workflows.check import Target, resolve
from relapse.workflows.options import Options
from relapse.workflows.scripts import Script
from relapse.workflows.verify import Verifier, plan
from relapse.workflows.verify_change import gather


def _of_change(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Change", **settings)


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET...] [-- ARGUMENTS]", help="Cases, or scripts."),
    ] = None,
    patch: Annotated[
        list[Path] | None, _of_change(metavar="FILE", help="A diff, or mail. Repeatable.")
    ] = None,
    pr: Annotated[
        list[int] | None, _of_change(metavar="N", min=1, help="A PR of PyTorch's. Repeatable.")
    ] = None,
    checkout: Annotated[
        Path | None, _of_change(metavar="DIR", help="A clone, with its uncommitted work.")
    ] = None,
    base: Annotated[
        str | None, _of_change(metavar="REV", help="Where the clone's change starts.")
    ] = None,
    reverse: Annotated[bool, _of_change("--reverse", help="Test the change's revert.")] = False,
    before: Annotated[
        str | None, _of_change(metavar="PYTHON", help="An interpreter without the change.")
    ] = None,
    after: Annotated[
        str | None, _of_change(metavar="PYTHON", help="An interpreter with the change.")
    ] = None,
    whole_suite: Annotated[bool, typer.Option("--suite", help="Run every other case too.")] = False,
    match: flags.Match = None,
    attempts: flags.Attempts = None,
    timeout: flags.Timeout = DEFAULT_LIMIT,
    device: flags.Device = None,
    env: flags.Env = None,
    keep: flags.Keep = None,
    rtol: flags.Rtol = None,
    atol: flags.Atol = None,
    strides: flags.Strides = False,
    as_json: flags.Json = False,
    build: flags.Build = None,
    python: flags.Python = None,
    variant: flags.Variant = None,
    packages: flags.With = None,
    index: flags.Index = None,
) -> None:
    """Does a change fix the bug? Exits 0 if verified, 1 if not, 125 if it cannot tell."""
    sys.dont_write_bytecode = True  # a case's module may import the install
    spec = flags.build_spec(build, python, variant, packages, index)
    targets = _targets(words or [])
    overlaid = bool(patch or pr or checkout)
    scripts = any(isinstance(target, Script) for target in targets)
    for wrong, message in (
        (not (targets or whole_suite), "Name a case or a script to verify, or give --suite."),
        (bool(before) != bool(after), "--before and --after go together. Give both."),
        (not (overlaid or before), "Give --patch, --pr or --checkout, or --before and --after."),
        (
            before and (overlaid or reverse or spec != BuildSpec()),
            "--before and --after name both builds. Leave out the other change or build.",
        ),
        (checkout and pr, "--checkout and --pr each name the change. Give one of them."),
        (base and not checkout, "--base goes with --checkout. Add that, or leave it out."),
        (match and not scripts, "--match is for scripts: a case has its signature. Leave it out."),
    ):
        if wrong:
            raise RelapseError(message)
    settings = flags.settings(env)
    options = Options(
        attempts=attempts,
        limit=timeout or None,
        keep=keep,
        device=device,
        match=match,
        rtol=rtol,
        atol=atol,
        strides=strides,
    )

    try:
        tests = plan(targets, suite.load() if whole_suite else (), device)
        verifier = Verifier(tests, options, settings, progress)
        if overlaid:
            wanted = gather(pr or (), checkout, base, patch or (), reverse=reverse)
            with provide(spec) as built:
                found, change = verifier.verify(wanted, built)
        else:
            with provide(BuildSpec(python=before)) as old, provide(BuildSpec(python=after)) as new:
                found, change = verifier.compare(old, new), None
    except CannotTell as error:
        if as_json:
            print_json(**report.summary(Ruling.CANNOT_TELL, [str(error)]))
        raise

    if as_json:
        print_json(**report.document(found, change, settings))
    else:
        print(report.markdown(found, change, settings))
    raise typer.Exit(found.ruling.value)


def _targets(words: list[str]) -> list[Target]:
    """The parser drops the `--` that parts the targets from their arguments."""
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    return [resolve(name, arguments) for name in words[: len(words) - len(arguments)]]
