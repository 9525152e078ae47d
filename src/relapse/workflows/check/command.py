"""This module is the command `relapse check`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from relapse.builds.checkouts import Checkout
from relapse.builds.provider import provide
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, RelapseError
from relapse.model.machine import Machine
from relapse.model.outcome import Outcome, State
from relapse.model.program import Target
from relapse.workflows.check.checking import check
from relapse.workflows.check.checkouts import laid_over, qualify
from relapse.workflows.check.report import details, lines
from relapse.workflows.check.unsaved import stamp, why_not_saved
from relapse.workflows.ranking.resembling import similar_cases
from relapse.workflows.shared import flags
from relapse.workflows.shared.costs import costs_to_json
from relapse.workflows.shared.output import outcome_to_json, print_json, progress, show

SaveRepro = Annotated[
    Path | None,
    typer.Option(metavar="FILE", dir_okay=False, help="Write the fault as a short script."),
]


@flags.shared()
def command(
    words: flags.Words = None,
    module: flags.Module = None,
    find_fix: Annotated[bool, typer.Option("--find-fix", help="Swap exit codes 0 and 1.")] = False,
    checkout: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Lay this PyTorch clone's Python over the build."),
    ] = None,
    save_repro: SaveRepro = None,
    costs: flags.Costs = None,
    *,
    judging: flags.Judging,
    as_json: flags.Json = False,
    building: flags.Building,
) -> None:
    """Is the bug in this build? Exits 0 if absent, 1 if present, 125 if it cannot tell."""
    sys.dont_write_bytecode |= checkout is not None  # a case's module may import the install
    clone = Checkout.at(checkout) if checkout else None
    target, variables, spec = (
        flags.one_target(words, module, judging),
        judging.variables,
        building.spec,
    )
    if save_repro:
        refuse_unfit(save_repro, target)
    limits = flags.own_limits(costs, judging, needed=False)
    if limits and save_repro:
        raise RelapseError("--save-repro is for wrong values. For a cost, use `relapse minimize`.")
    unnamed = target.programs[0].signatures is None and not (judging.match or limits)
    options = replace(judging.options, locate=unnamed or bool(save_repro), save_repro=save_repro)
    options = replace(options, costs=limits)

    machine: Machine | None = None
    earlier = stamp(save_repro)
    try:
        with (
            provide(spec) as wheel,
            laid_over(clone, wheel) as (built, needed),
            Pool.fit_for(target.programs, built, {**variables, **needed}) as pool,
        ):
            machine = pool.machine
            over = f"{clone.head[:10]} over " if clone else ""
            progress(f"checking {target.name} on {over}{machine}")
            outcome = check(target, pool, options)
            if clone:
                outcome = qualify(outcome, clone, machine, any_failure_counts=unnamed)
    except CannotTell as error:
        outcome = Outcome(State.VOID, str(error))

    if save_repro and stamp(save_repro) == earlier:
        outcome = replace(outcome, notes=(*outcome.notes, why_not_saved(save_repro, outcome)))
    failure = outcome.failure if unnamed and outcome.state is State.BUG else None
    entry = target.programs[0].entry
    similar = similar_cases(entry, failure, machine=machine)[:1] if failure else ()
    if as_json:
        print_json(
            target=target.name,
            machine=machine,
            checkout=clone and clone.head,
            env={**target.programs[0].settings.env, **variables},
            **outcome_to_json(outcome),
            costs=costs_to_json(outcome),
            where=(outcome.failure and outcome.failure.location) or None,
            other_tests=[
                {"test": one.test, "failure": one, "where": one.location or None}
                for one in outcome.other_tests
            ],
            resembles=[{"case": one.case.name, "link": one.case.link} for one in similar],
        )
    else:
        show(*lines(outcome, similar))
        sys.stdout.flush()  # or in a log of both streams, the answer would come last
        for text in details(outcome):
            progress(text)
    raise typer.Exit(outcome.answer.exit_code(find_fix=find_fix))


def refuse_unfit(file: Path, target: Target) -> None:
    if file.suffix != ".py" or not os.access(file.parent, os.W_OK):
        raise RelapseError(f"--save-repro takes a .py file in a folder that exists, not {file}.")
    if str(file.resolve()) == os.path.realpath(target.programs[0].entry.path):
        raise RelapseError(f"{file} is the program itself, which is never changed. Name another.")
    weights = file.with_suffix(".pt")
    if weights.exists() and not (file.exists() and b'with_suffix(".pt")' in file.read_bytes()):
        raise RelapseError(f"The repro would replace {weights}. Give --save-repro another name.")
