"""This module measures a cost in rounds, in each of which every build makes one run."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from relapse.judge.options import Options
from relapse.judge.runs import sharing_kernels
from relapse.model.costs.counts import tally_of
from relapse.model.costs.limits import Cost
from relapse.model.costs.measurements import LEAST_ROUNDS, MOST_ROUNDS, Measurement
from relapse.model.costs.paces import at_one_pace
from relapse.model.costs.samples import CostSample, sample_of
from relapse.model.errors import NoSuchProgram, RelapseError
from relapse.model.program import Program
from relapse.model.settings import Settings
from relapse.model.trace import Trace
from relapse.observe.costs.tasks import MeasureCost
from relapse.process import journal
from relapse.process.removal import remove_tree
from relapse.process.runner import Runner


class Gauge:
    """Makes the metered runs of one program on one build, with its files in `space`."""

    def __init__(
        self, program: Program, runner: Runner, options: Options, space: Path, compiled: bool = True
    ) -> None:
        self.latest = Trace()
        self.options = options
        self._program, self._runner, self._space, self._compiled = program, runner, space, compiled
        self._counted: dict[bool, list[Trace]] = {False: [], True: []}  # by whether of kernels
        self._has_compiled = False

    def in_eager(self) -> "Gauge":
        return Gauge(self._program, self._runner, self.options, self._space, compiled=False)

    def sample(self, cost: Cost, number: int) -> CostSample:
        """Gives the sample for a round, counting from 0.

        A count's is kept, as it needs no turns.
        """
        try:
            if reason := self._program.why_skipped(self._runner.machine):
                return CostSample(why_not=f"it {reason}")
            self.latest = self._of_count(cost, number) if cost.is_count else self._afresh(cost)
        except NoSuchProgram:
            raise
        except RelapseError as error:
            return CostSample(why_not=str(error).partition("\n")[0])
        return sample_of(cost, self.latest, compiled=self._compiled)

    def _of_count(self, cost: Cost, number: int) -> Trace:
        made = self._counted[cost is Cost.KERNELS]
        while len(made) <= number:
            made.append(self._run(cost))
        return made[number]

    def _afresh(self, cost: Cost) -> Trace:
        # A build's first compile may also write its bytecode and its precompiled header.
        is_first = cost is Cost.COMPILE_TIME and not self._has_compiled
        if is_first and (first := self._run(cost)).failure:
            return first
        return self._run(cost)

    def _run(self, cost: Cost) -> Trace:
        folder, started = self._space / "run", time.monotonic()
        task = MeasureCost(
            entry=self._program.entry,
            record="",
            journal=str(folder / "journal"),
            compiled=self._compiled,
            settings=self._settings(cost, folder),
            calls=self.options.calls,
            cost=cost,
        )
        limit = self.options.time_left(self.options.limit)
        ending = self._runner.run(task, folder, limit=limit, env=task.settings.env)
        if ending.death:  # if the budget ended it, that says nothing of the program
            self.options.time_left(None)
        self._has_compiled = True
        records = journal.read(Path(task.journal))
        return Trace(records, ending.death, ending.output, started, time.monotonic())

    def _settings(self, cost: Cost, folder: Path) -> Settings:
        """Gives a compile that is timed empty caches. Other runs share their built kernels."""
        own = self._program.settings
        if not self._compiled:
            return Settings(device=own.device, env=own.env)
        if cost is Cost.COMPILE_TIME:
            empty = sharing_kernels(Settings(), folder).env
            return replace(own, env={**own.env, **empty, "TORCHINDUCTOR_COMPILE_THREADS": "1"})
        # A choice that autotuning made by chance must not hold for every run of one build.
        kernels = self._space / "kernels"
        remove_tree(kernels / "inductor" / "cache")
        for choice in kernels.glob("inductor/*/*.best_config"):
            choice.unlink()
        return sharing_kernels(own, kernels)


@contextmanager
def gauge_for(program: Program, runner: Runner, options: Options) -> Iterator[Gauge]:
    with runner.workspace() as space:
        yield Gauge(program, runner, options, space)


def take_turns(
    cost: Cost,
    gauges: Sequence[Gauge],
    enough: Callable[[Sequence[Measurement]], bool],
    rounds: int | None = None,
) -> list[Measurement]:
    """Measures until it is `enough`, a gauge fails, or the rounds are spent.

    The order is reversed in every other round, so that no build always follows another.
    """
    options, turns = gauges[0].options, os.urandom(6).hex()
    samples: list[list[CostSample]] = [[] for _ in gauges]
    for number in range(rounds or max(options.attempts or MOST_ROUNDS, LEAST_ROUNDS)):
        for gauge, own in list(zip(gauges, samples, strict=True))[:: -1 if number % 2 else 1]:
            own.append(gauge.sample(cost, number))
        steadied = at_one_pace(samples)
        measured = [Measurement.of(cost, own, turns if cost.is_time else "") for own in steadied]
        if not all(one.samples for one in measured):
            break
        figures = ", ".join(cost.spell(own[-1].total) for own in samples)
        options.say(f"  {cost.value}, round {number + 1}: {figures}")
        if enough(measured):
            break
    counts = (tally_of(gauge.latest).counts for gauge in gauges)
    return [
        replace(one, gave_up=counted.gave_up if counted else 0)
        for one, counted in zip(measured, counts, strict=True)
    ]
