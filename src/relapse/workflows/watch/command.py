"""This module is the command `relapse watch`."""

import os
import tempfile
from dataclasses import replace
from typing import Annotated

import typer

from relapse.builds.provider import provide
from relapse.model.entries import Entry, Module, Notebook, Script
from relapse.model.errors import RelapseError
from relapse.model.outcome import State
from relapse.observe.enter import children, watching
from relapse.observe.tasks import WATCHING
from relapse.process.environment import lockstep_memory, parse_variables
from relapse.process.runner import disk_errors
from relapse.workflows.check.command import SaveRepro, refuse_unfit
from relapse.workflows.check.report import lines
from relapse.workflows.ranking.resembling import similar_cases
from relapse.workflows.shared import flags, targets
from relapse.workflows.shared.output import progress
from relapse.workflows.watch.signals import Relay
from relapse.workflows.watch.supervising import Supervisor


@flags.shared()
def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="PROGRAM [-- ARGUMENTS]", help="A script or a notebook."),
    ] = None,
    module: flags.Module = None,
    stop: Annotated[bool, typer.Option("--stop", help="End the job at the first fault.")] = False,
    every_call: Annotated[
        bool, typer.Option("--every-call", help="Compare each call, whatever that costs.")
    ] = False,
    custom_ops: Annotated[
        bool, typer.Option("--custom-ops", help="Replay graphs with custom operators too.")
    ] = False,
    save_repro: SaveRepro = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set for the job. Repeatable.")
    ] = None,
    *,
    building: flags.Building,
) -> None:
    """Run a job once, for real, and check its graphs. Exits 0 if all is well, 1 for a fault."""
    if module:
        target = targets.module(module, words or ())
    elif words:
        target = targets.resolve(words[0], words[1:])
    else:
        raise RelapseError("Name a PROGRAM: a script or a notebook, or a module with -m.")
    if save_repro:
        refuse_unfit(save_repro, target)
    entry, variables = target.programs[0].entry, {**os.environ, **parse_variables(env or ())}
    plan = replace(
        WATCHING,
        every_call=every_call,
        custom_ops=custom_ops,
        memory=lockstep_memory(),
        save_repro=str(save_repro.absolute()) if save_repro else "",
    )
    with disk_errors():
        scratch = tempfile.TemporaryDirectory(prefix="relapse-watch-", ignore_cleanup_errors=True)
    with scratch as folder, provide(building.spec) as build, Relay() as relay:
        job = watching.WatchedJob(
            folder=folder,
            supervisor=os.getpid(),
            plan=plan,
            stops=stop,
            notebook=entry if isinstance(entry, Notebook) else None,
        )
        with disk_errors():
            job.begin()
        variables |= children.joining(watching.VARIABLE, job.file, variables)
        supervisor = Supervisor(job, relay)
        ending = supervisor.run([str(build.python), *_for_python(entry, words or [])], variables)
        outcome = supervisor.outcome(ending)
        failure = outcome.failure if outcome.state is State.BUG else None
        similar = similar_cases(entry, failure)[:1] if failure else ()
        progress("\n".join((*lines(outcome, similar), f"program: {ending}")))
    raise typer.Exit(outcome.answer.exit_code())


def _for_python(entry: Entry, words: list[str]) -> list[str]:
    """Returns the words with which the user would have Python run it."""
    if isinstance(entry, Module):
        return ["-m", entry.name, *entry.arguments]
    if isinstance(entry, Notebook):
        return ["-c", watching.RUN_NOTEBOOK]
    return ["--", *words] if isinstance(entry, Script) else [entry.path]  # a case's repro
