"""Find out what a maintainer asks first: which layer, which pass, what matters, what helps."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.entries import Repro, Script
from relapse.model.errors import CannotTell
from relapse.model.failure import Failure
from relapse.model.machine import Build, Machine
from relapse.model.program import Isolation, Target
from relapse.workflows.ranking.similar import Resemblance, similar_cases
from relapse.workflows.triage.blame import Blame, blame
from relapse.workflows.triage.remedies import Workaround, vary_options, workarounds
from relapse.workflows.triage.trials import Laboratory, NotShown, Trial
from relapse.workflows.vary.neighbourhoods import Neighbourhood, neighbourhood_of, try_neighbours
from relapse.workflows.vary.neighbours import Neighbour


@dataclass(frozen=True, kw_only=True)
class Triage:
    target: str
    machine: Machine
    env: Mapping[str, str]
    failure: Failure
    reason: str
    blame: Blame
    options: Mapping[str, tuple[Trial, ...]]  # by the option of torch.compile that was changed
    extent: Neighbourhood | None  # how the program fares with one thing in its source changed
    workarounds: tuple[Workaround, ...]
    similar: tuple[Resemblance, ...]
    notes: tuple[str, ...]
    runs: int


def triage(
    target: Target, build: Build, env: Mapping[str, str], options: Options, budget: float = 0
) -> Triage:
    """CannotTell if the target shows no bug on this build."""

    def using(isolation: Isolation) -> Triage:
        programs = tuple(replace(program, isolation=isolation) for program in target.programs)
        with Pool(build, env, isolation=isolation) as pool:
            return investigate(
                Laboratory(replace(target, programs=programs), pool, options), budget
            )

    with suppress(NotShown):
        return using("fork")
    options.say("a fork does not show the bug, so each run gets a new interpreter")
    return using("spawn")


def investigate(lab: Laboratory, budget: float = 0) -> Triage:
    """`budget` is the seconds for its neighbours."""
    blamed = blame(lab)
    varied = vary_options(lab, blamed)
    found = workarounds(lab, blamed, varied)
    return Triage(
        target=lab.name,
        machine=lab.pool.machine,
        env={**lab.program.settings.env, **lab.pool.env},
        failure=lab.failure,
        reason=lab.reason,
        blame=blamed,
        options=varied,
        extent=_extent(lab, budget),
        workarounds=found,
        similar=similar_cases(lab.program.entry, lab.failure, blamed.layer),
        notes=tuple(lab.notes),
        runs=lab.runs,
    )


def _extent(lab: Laboratory, budget: float) -> Neighbourhood | None:
    run = lab.outcome.trace
    if (
        not isinstance(lab.program.entry, Repro | Script)
        or 3 * (run.ended_at - run.started_at) > budget
    ):
        return None
    deadline, options = time.monotonic() + budget, replace(lab.options, match=None)
    try:
        extent = neighbourhood_of(Neighbour.of(lab.program), lab.outcome, lab.pool, options)
    except CannotTell as error:
        lab.notes.append(str(error))
        return None
    if extent.origin:  # its options have been varied already
        extent.origin = replace(extent.origin, compiles=())
    try_neighbours([extent], lab.pool, options, deadline, scripts=False)
    return extent
