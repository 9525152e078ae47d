"""This module serves `bisect --cost`: it keeps open the builds that the search is comparing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass

from relapse.builds.environments import environment
from relapse.builds.source import Source, say
from relapse.judge.costs.builds import gauges_on, with_eager
from relapse.judge.costs.turns import Gauge, take_turns
from relapse.judge.pool import Pool
from relapse.model.costs.changes import CostChange
from relapse.model.costs.limits import Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.costs.steps import Enough, Steps, find_steps
from relapse.model.errors import CannotTell
from relapse.model.machine import Machine
from relapse.workflows.bisect.answers import Question

Opener = Callable[[int], AbstractContextManager[Gauge]]  # it may raise CannotTell


@dataclass(frozen=True)
class CostBisection:
    limit: Limit
    steps: Steps
    machines: dict[int, Machine]
    exhaustive: bool

    @property
    def is_answered(self) -> bool:
        """Says whether there is an answer. With every build tried, "it never stepped" is one."""
        measured = sum(bool(one.samples) for one in self.steps.figures.values())
        return bool(self.steps.found) or (
            self.exhaustive and measured > 1 and not self.steps.unsure
        )


def bisect_cost(
    limit: Limit, sources: Sequence[Source], question: Question, exhaustive: bool
) -> CostBisection:
    target, options, machines = question.target, question.options, dict[int, Machine]()

    @contextmanager
    def opened(at: int) -> Iterator[Gauge]:
        with (
            environment(sources[at], question.packages) as build,
            Pool.fit_for(target.programs, build, question.env) as pool,
        ):
            machines[at], programs = pool.machine, target.compiled_on(options.device)
            program = next((p for p in programs if not p.why_skipped(pool.machine)), programs[0])
            with gauges_on([pool], program, options) as (gauge,):
                yield gauge

    steps = steps_among([source.version for source in sources], limit, opened, exhaustive)
    return CostBisection(limit, steps, machines, exhaustive)


def steps_among(names: Sequence[str], limit: Limit, opener: Opener, exhaustive: bool) -> Steps:
    """Finds the steps in a row of builds, and what eager does at each step."""
    with _OpenBuilds(opener) as builds:

        def turns(chosen: Sequence[int], enough: Enough) -> list[Measurement]:
            say(f"measuring {limit.cost.value} on {', '.join(names[at] for at in chosen)}")
            gauges = builds.only(chosen)
            working = [gauge for gauge in gauges if isinstance(gauge, Gauge)]
            # Beside one that did not install, the others only show that they work.
            until = enough if len(working) == len(gauges) else lambda _: True
            made = iter(take_turns(limit.cost, working, until) if working else ())
            return [
                next(made)
                if isinstance(gauge, Gauge)
                else Measurement(cost=limit.cost, why_not=gauge)
                for gauge in gauges
            ]

        steps = find_steps(len(names), limit, turns, exhaustive=exhaustive)
        for at, step in enumerate(steps.found if limit.cost.eager_has_it else ()):
            pair = [g for g in builds.only((step.before, step.after)) if isinstance(g, Gauge)]
            change = step.change
            if len(pair) == 2:
                both = with_eager(change.limit, pair, (change.before, change.after))
                steps.found[at] = step._replace(change=CostChange(change.limit, *both))
    return steps


class _OpenBuilds:
    """Holds no more builds than are being compared, so that the cache may remove the others."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._open: dict[int, tuple[Gauge, ExitStack]] = {}

    def __enter__(self) -> "_OpenBuilds":
        return self

    def __exit__(self, *exception: object) -> None:
        self.only(())

    def only(self, chosen: Sequence[int]) -> list[Gauge | str]:
        """Returns each build's gauge, or why it has none."""
        for at in self._open.keys() - set(chosen):
            self._open.pop(at)[1].close()
        return list(map(self._gauge, chosen))

    def _gauge(self, at: int) -> Gauge | str:
        if at not in self._open:
            stack = ExitStack()
            try:
                self._open[at] = stack.enter_context(self._opener(at)), stack
            except CannotTell as error:
                return str(error)
        return self._open[at][0]
