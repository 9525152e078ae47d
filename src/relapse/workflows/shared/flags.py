"""This module defines the arguments and flags that several commands share."""

import atexit
import functools
import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from relapse.builds import web
from relapse.builds.provider import BuildSpec
from relapse.judge.options import Options
from relapse.model.case import DEVICES
from relapse.model.costs.limits import Cost, Limit, parse_limits
from relapse.model.entries import Surroundings
from relapse.model.errors import RelapseError
from relapse.model.machine import emulating
from relapse.model.program import Target
from relapse.model.settings import Comparison
from relapse.process import environment, standard_input
from relapse.process.environment import lockstep_memory, parse_variables
from relapse.process.runner import DEFAULT_LIMIT
from relapse.process.scratch import Scratch
from relapse.workflows.shared import targets
from relapse.workflows.shared.output import progress

Command = Callable[..., None]
EMULATION = ("emulate_gpu", "emulate_all")  # for the commands that go without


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


def of_build(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Build", **settings)


Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="TARGET [-- ARGUMENTS]", help="A case's number or name, a script or a notebook."
    ),
]
Module = Annotated[
    str | None, typer.Option("-m", "--module", metavar="NAME", help="Run it as `python -m` does.")
]
Device = Annotated[
    str | None, typer.Option("--device", callback=_device, help="Run a case on cpu or cuda alone.")
]
Costs = Annotated[
    list[str] | None,
    typer.Option(
        "--cost",
        metavar="NAME[=LIMIT]",
        help=f"Measure {', '.join(cost.value for cost in Cost)}. Repeatable.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Jobs = Annotated[int, typer.Option("-j", "--jobs", min=1, help="How many to run at once.")]
Budget = Annotated[
    float, typer.Option("--budget", min=0, metavar="SECONDS", help="End within this long.")
]
DEFAULT_JOBS = min(os.cpu_count() or 1, 4)  # each has a warm parent, and so its share of memory


@dataclass(frozen=True, kw_only=True)
class Judging:
    match: Annotated[
        str | None,
        typer.Option(metavar="PATTERN", callback=_pattern, help="Only this failure counts."),
    ] = None
    attempts: Annotated[
        int | None, typer.Option(min=1, help="Tries before a bug counts as absent.")
    ] = None
    timeout: Annotated[
        float, typer.Option(min=0, help="Seconds for each process; 0 for no limit.")
    ] = DEFAULT_LIMIT
    calls: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="End the job after N compiled calls.")
    ] = None
    device: Device = None
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set in the child. Repeatable.")
    ] = None
    emulate_gpu: Annotated[
        bool, typer.Option("--emulate-gpu", help="Compile for an H100, and run on the CPU.")
    ] = False
    emulate_all: Annotated[
        bool, typer.Option("--emulate-all", help="Emulate even the cases that need a real GPU.")
    ] = False
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Let the program change your files for real.")
    ] = False
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep a failure's output and code here.")
    ] = None
    rtol: Annotated[float | None, typer.Option(min=0, help="Relative tolerance.")] = None
    atol: Annotated[float | None, typer.Option(min=0, help="Absolute tolerance.")] = None
    strides: Annotated[bool, typer.Option("--strides", help="Compare strides too.")] = False
    signed_zeros: Annotated[bool, typer.Option("--signed-zeros", help="Tell 0.0 from -0.0.")] = (
        False
    )

    @property
    def options(self) -> Options:
        lockstep_memory()  # a wrong one is refused before anything runs
        return Options(
            attempts=self.attempts,
            limit=self.timeout or None,
            keep=self.keep,
            device=self.device or ("cuda" if self.is_emulating else None),
            emulate_all=self.emulate_all,
            match=self.match,
            comparison=Comparison(
                rtol=self.rtol, atol=self.atol, strides=self.strides, signed_zeros=self.signed_zeros
            ),
            calls=self.calls,
            say=progress,
        )

    @property
    def is_emulating(self) -> bool:
        return self.emulate_gpu or self.emulate_all

    @functools.cached_property
    def variables(self) -> Mapping[str, str]:
        """Gives the values of --env, with the one that asks for emulation."""
        return emulating(parse_variables(self.env or ()), self.is_emulating)

    @property
    def compiler_settings(self) -> Mapping[str, str]:
        """Returns the compiler's variables for a user's program, which a repro needs too."""
        return environment.compiler_settings({**os.environ, **self.variables})

    @functools.cached_property
    def surroundings(self) -> Surroundings:
        """Returns the surroundings of a user's program."""
        written = ""
        if self.in_place:
            atexit.register((scratch := Scratch()).close)
            (record := scratch.path / "written").touch()
            written = str(record)
        return Surroundings(written=written, input=standard_input.of_this_process().digest)

    def prepared(self, found: Sequence[Target]) -> list[Target]:
        """Gives each user's program its surroundings, and says what becomes of the environment."""
        has_scripts = any(not target.cases for target in found)
        self.announce_environment(
            scripts=has_scripts, cases=not found or any(t.cases for t in found)
        )
        return [t if t.cases else targets.surrounded(t, self.surroundings) for t in found]

    def announce_environment(self, *, scripts: bool, cases: bool) -> None:
        kept = environment.compiler_settings() if scripts else {}
        if kept:
            progress(f"kept for your program: {environment.spelled(kept)}")
        if cleared := [n for n in environment.cleared_variables() if cases or n not in kept]:
            whom = " of the cases" if kept and cases else ""
            progress(f"cleared from the environment{whom}: {', '.join(cleared)}")


@dataclass(frozen=True, kw_only=True)
class Building:
    build: Annotated[str | None, of_build(help="A release, nightly, nightly:DATE or wheel.")] = None
    python: Annotated[str | None, of_build(metavar="PATH", help="An interpreter with torch.")] = (
        None
    )
    flavour: Annotated[str | None, of_build("--flavour", help="Of the wheel: cpu, cu132, ...")] = (
        None
    )
    packages: Annotated[
        list[str] | None,
        of_build("--with", metavar="PACKAGE", help="Install this too. Repeatable."),
    ] = None
    index: Annotated[str | None, of_build(metavar="URL", help="A mirror of PyTorch's index.")] = (
        None
    )
    offline: Annotated[bool, of_build("--offline", help="Contact no index, nor GitHub.")] = False

    @property
    def spec(self) -> BuildSpec:
        return BuildSpec(
            build=self.build,
            python=self.python,
            flavour=self.flavour,
            packages=tuple(self.packages or ()),
            index=self.index,
        )


def shared(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Gives a command all the flags of each parameter whose type is Judging or Building."""

    def decorate(command: Command) -> Command:
        parameters, groups = [], {}
        for name, parameter in inspect.signature(command).parameters.items():
            if is_dataclass(kind := parameter.annotation) and isinstance(kind, type):
                members = inspect.signature(kind).parameters
                groups[name] = kind, [member for member in members if member not in without]
                parameters += [members[member] for member in groups[name][1]]
            else:
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

        def grouping(**given: Any) -> None:
            made = {
                name: kind(**{m: given.pop(m) for m in members})
                for name, (kind, members) in groups.items()
            }
            if any(isinstance(group, Building) and group.offline for group in made.values()):
                web.go_offline()
            command(**given, **made)

        grouping.__doc__ = command.__doc__
        grouping.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        grouping.__annotations__ = {p.name: p.annotation for p in parameters}
        return grouping

    return decorate


def limits(costs: list[str] | None, judging: Judging) -> tuple[Limit, ...]:
    """Returns the values of --cost for a command that compares builds."""
    found = parse_limits(costs or ())
    if found and judging.match:
        raise RelapseError("--match and --cost each say what the bug is. Give one of them.")
    for cost in (limit.cost for limit in found if not limit.cost.is_count):
        if judging.is_emulating:
            raise RelapseError(
                f"An emulated GPU says nothing of {cost.value}. Use a real one, or a count such as "
                "--cost kernels."
            )
    return found


def own_limits(costs: list[str] | None, judging: Judging, *, needed: bool) -> tuple[Limit, ...]:
    """Returns the values of --cost for a command that has one build."""
    found = limits(costs, judging)
    for limit in found:
        if limit.share is not None:
            raise RelapseError(
                f"--cost {limit} is a share of another build's figure, and there is one build. "
                f"Give an amount, as in {limit.cost.example}, or compare two with `relapse diff`."
            )
        if needed and limit.amount is None:
            raise RelapseError(
                f"--cost {limit} needs a limit to stay over, as in {limit.cost.example}. "
                f"`relapse check --cost {limit}` says what the figure is now."
            )
    return found


def one_target(words: list[str] | None, module: str | None, judging: Judging) -> Target:
    if module:
        return judging.prepared([targets.module(module, words or ())])[0]
    if not words:
        raise RelapseError("Name a TARGET: a case, a script or a notebook, or a module with -m.")
    return judging.prepared([targets.resolve(words[0], words[1:])])[0]


class SeparatorKeepingCommand(TyperCommand):
    """Leaves the `--` that parts targets from their arguments among a command's words."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--" in args:  # the parser drops the first one
            at = args.index("--")
            args = [*args[:at], "--", *args[at:]]
        return super().parse_args(ctx, args)


def many_targets(words: list[str] | None, module: str | None, judging: Judging) -> list[Target]:
    """Resolves the words of a `SeparatorKeepingCommand`: its targets, then their arguments."""
    names = list(takewhile(lambda word: word != "--", words or ()))
    arguments = (words or [])[len(names) + 1 :]
    found = [targets.resolve(name, arguments) for name in names]
    return judging.prepared(found + ([targets.module(module, arguments)] if module else []))
