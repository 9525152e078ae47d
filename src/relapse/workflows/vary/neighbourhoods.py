"""Runs the neighbours of several targets, which share one budget of time."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from relapse.judge.bench import Bench
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.errors import CannotTell, OutOfTime
from relapse.model.outcome import Answer, Outcome, State
from relapse.model.program import Program, Target
from relapse.source.syntax import interleaved
from relapse.workflows.vary.neighbours import Neighbour
from relapse.workflows.vary.trials import Origin, Trial

DEFAULT_BUDGET = 100.0


@dataclass
class Neighbourhood:
    """Holds one form of a target on one device, and how its neighbours fared."""

    program: Program
    outcome: Outcome  # its own
    origin: Origin | None = None  # None where its own outcome gives nothing to compare with
    trials: list[Trial] = field(default_factory=list)
    untried: int = 0  # for lack of time

    @property
    def findings(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.failed]


def answer_of(neighbourhoods: Sequence[Neighbourhood]) -> Answer:
    """Says whether there is a failure next to a program that passes."""
    if any(one.findings and one.outcome.state is State.PASSES for one in neighbourhoods):
        return Answer.PRESENT
    compared = any(trial.compared for one in neighbourhoods for trial in one.trials)
    return Answer.ABSENT if compared else Answer.UNTESTABLE


def forms_of(targets: Sequence[Target], pool: Pool, device: str | None) -> list[Program]:
    """Returns the programs to vary.

    A target that cannot run here keeps one form, so that the answer names it.
    """
    forms = []
    for target in targets:
        own = target.compiled_on(device)
        forms += [program for program in own if not program.why_skipped(pool.machine)] or own[:1]
    if not all(program.why_skipped(pool.machine) for program in forms):
        return forms
    raise CannotTell(f"{forms[0].label} cannot run here: {forms[0].why_skipped(pool.machine)}")


def vary(
    programs: Sequence[Program], pool: Pool, options: Options, budget: float
) -> list[Neighbourhood]:
    deadline, bench = time.monotonic() + budget, Bench(pool, options)
    targets = [Neighbour.of(program) for program in programs]

    def begin(at: int) -> Neighbourhood:
        program = replace(programs[at], isolation=targets[at].program.isolation)
        return neighbourhood_of(targets[at], bench.judge(program), bench)

    neighbourhoods = list(pool.threads.map(begin, range(len(programs))))
    for neighbourhood in neighbourhoods:
        outcome = neighbourhood.outcome
        options.say(f"{neighbourhood.program.label}: {outcome.answer.value}: {outcome.reason}")
    try_neighbours(neighbourhoods, bench, deadline)
    return neighbourhoods


def neighbourhood_of(itself: Neighbour, outcome: Outcome, bench: Bench) -> Neighbourhood:
    """Returns a program's neighbourhood, with no neighbour tried yet."""
    if outcome.answer is Answer.UNTESTABLE:
        return Neighbourhood(itself.program, outcome)
    return Neighbourhood(itself.program, outcome, Origin.of(itself, bench, outcome.failure))


def try_neighbours(
    neighbourhoods: Sequence[Neighbourhood],
    bench: Bench,
    deadline: float,
    *,
    scripts: bool = True,
) -> None:
    """Tries the neighbours in turn.

    A neighbour that is under way at the deadline is seen through.
    """
    pool = bench.pool

    def jobs_of(neighbourhood: Neighbourhood) -> Iterator[tuple[Neighbourhood, Origin, Neighbour]]:
        if origin := neighbourhood.origin:
            yield from ((neighbourhood, origin, neighbour) for neighbour in origin.neighbours(pool))

    def attempt(job: tuple[Neighbourhood, Origin, Neighbour]) -> Trial | None:
        with suppress(OutOfTime):  # the whole command's budget may end sooner
            late = time.monotonic() >= deadline
            return None if late else job[1].attempt(job[2], bench, script=scripts)
        return None

    jobs = list(interleaved(map(jobs_of, neighbourhoods)))
    for done, (job, trial) in enumerate(zip(jobs, pool.threads.map(attempt, jobs), strict=True), 1):
        if trial is None:
            job[0].untried += 1
            continue
        job[0].trials.append(trial)
        bench.options.say(f"  [{done}/{len(jobs)}] {trial}")
