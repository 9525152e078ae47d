"""`relapse triage` finds which layer and pass are at fault, what matters, and what helps."""

import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.entries import Repro, Script
from relapse.model.errors import CannotTell, OutOfTime
from relapse.model.failure import Failure
from relapse.model.machine import Build, Machine
from relapse.model.program import Isolation, Target
from relapse.workflows.ranking.resembling import similar_cases
from relapse.workflows.ranking.similar import Resemblance
from relapse.workflows.triage.blame import Blame, blame
from relapse.workflows.triage.experiments import Experiment, Inquiry, NotShown
from relapse.workflows.triage.remedies import Workaround, vary_options, workarounds
from relapse.workflows.vary.neighbourhoods import Neighbourhood, neighbourhood_of, try_neighbours
from relapse.workflows.vary.neighbours import Neighbour

DEFAULT_BUDGET = 600.0
_FOR_NEIGHBOURS = 40.0  # seconds, where no budget is given


@dataclass(frozen=True, kw_only=True)
class Triage:
    target: str
    machine: Machine
    env: Mapping[str, str]
    failure: Failure
    reason: str
    blame: Blame
    options: Mapping[str, tuple[Experiment, ...]]  # by the option of torch.compile that was changed
    neighbourhood: Neighbourhood | None  # how it fares with one thing in its source changed
    workarounds: tuple[Workaround, ...]
    similar: tuple[Resemblance, ...]
    notes: tuple[str, ...]
    runs: int
    slice: str  # the script on which the experiments were made, if not on the target itself
    unfinished: tuple[str, ...]  # what the budget left no time for


def triage(
    target: Target, build: Build, env: Mapping[str, str], options: Options, budget: float | None
) -> Triage:
    """Triages the target. It raises CannotTell if that shows no bug on this build.

    A case is small already, so of its triage the `budget` limits only the neighbours. A budget of
    0 leaves those out, and limits nothing.
    """
    is_case = isinstance(target.programs[0].entry, Repro)
    if budget != 0 and not is_case:
        options = replace(options, ends_at=time.monotonic() + (budget or DEFAULT_BUDGET))

    def using(isolation: Isolation) -> Triage:
        programs = tuple(replace(program, isolation=isolation) for program in target.programs)
        with (
            tempfile.TemporaryDirectory(prefix="relapse-") as folder,
            Pool(build, env, isolation=isolation) as pool,
        ):
            file = None if is_case else Path(folder, "slice.py")
            try:
                inquiry = Inquiry(replace(target, programs=programs), Bench(pool, options), file)
            except OutOfTime:
                raise CannotTell(
                    "The budget ended before the program had shown a bug. Raise --budget, or "
                    "give --calls."
                ) from None
            return investigate(inquiry, _FOR_NEIGHBOURS if budget is None else budget)

    with suppress(NotShown):
        return using("fork")
    options.say("a fork does not show the bug, so each run gets a new interpreter")
    return using("spawn")


def investigate(inquiry: Inquiry, budget: float = 0) -> Triage:
    """Makes every experiment. `budget` is the seconds for the program's neighbours."""
    blamed = blame(inquiry)
    varied = vary_options(inquiry, blamed)
    found = workarounds(inquiry, blamed, varied)
    return Triage(
        target=inquiry.name,
        machine=inquiry.bench.pool.machine,
        env={**inquiry.program.settings.env, **inquiry.bench.pool.env},
        failure=inquiry.failure,
        reason=inquiry.reason,
        blame=blamed,
        options=varied,
        neighbourhood=_neighbourhood(inquiry, budget),
        workarounds=found,
        similar=similar_cases(inquiry.program.entry, inquiry.failure, blamed.layer),
        notes=tuple(inquiry.notes),
        runs=inquiry.runs,
        slice=inquiry.slice,
        unfinished=tuple(inquiry.unfinished),
    )


def _neighbourhood(inquiry: Inquiry, budget: float) -> Neighbourhood | None:
    run = inquiry.outcome.trace
    budget = min(budget, inquiry.bench.options.ends_at - time.monotonic())
    if (
        not isinstance(inquiry.program.entry, Repro | Script)
        or 3 * (run.ended_at - run.started_at) > budget
    ):
        return None
    deadline, bench = time.monotonic() + budget, inquiry.without_pattern
    try:
        neighbourhood = neighbourhood_of(Neighbour.of(inquiry.program), inquiry.outcome, bench)
    except CannotTell as error:
        inquiry.notes.append(str(error))
        return None
    except OutOfTime:
        return None
    if neighbourhood.origin:  # its options have been varied already
        neighbourhood.origin = replace(neighbourhood.origin, compiles=())
    try_neighbours([neighbourhood], bench, deadline, scripts=False)
    return neighbourhood
