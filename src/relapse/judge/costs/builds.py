"""This module measures one program's cost on several builds, so that they can be compared."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import pairwise, permutations

from relapse.judge.costs.turns import Gauge, gauge_for, take_turns
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.costs.changes import CostChange, Trend
from relapse.model.costs.limits import Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.program import Program


@contextmanager
def gauges_on(pools: Sequence[Pool], program: Program, options: Options) -> Iterator[list[Gauge]]:
    with ExitStack() as stack:
        runners = [stack.enter_context(pool.runner(program.isolation)) for pool in pools]
        yield [stack.enter_context(gauge_for(program, runner, options)) for runner in runners]


def compare_builds(limit: Limit, gauges: Sequence[Gauge]) -> list[Measurement]:
    """Measures until each build is told from the next, and the first from the last.

    A build that cannot be measured drops out, and the others start again.
    """

    def enough(measured: Sequence[Measurement]) -> bool:
        pairs = [*pairwise(measured), (measured[0], measured[-1])]
        return all(CostChange(limit, *pair).is_settled for pair in pairs)

    measured = take_turns(limit.cost, gauges, enough)
    working = [gauge for gauge, one in zip(gauges, measured, strict=True) if one.samples]
    if len(working) == len(gauges):
        return with_eager(limit, gauges, measured)
    again = iter(compare_builds(limit, working) if working else ())
    return [next(again) if one.samples else one for one in measured]


def with_eager(
    limit: Limit, gauges: Sequence[Gauge], measured: Sequence[Measurement]
) -> list[Measurement]:
    """Adds eager's samples if the cost differs between builds, since eager's may differ as much."""
    changes = (CostChange(limit, *pair) for pair in permutations(measured, 2))
    if not (limit.cost.eager_has_it and any(change.trend is Trend.GREW for change in changes)):
        return list(measured)
    gauges[0].options.say("  it differs, so eager is measured too")
    eagerly = [gauge.in_eager() for gauge in gauges]
    eager = take_turns(limit.cost, eagerly, lambda _: False, len(measured[0].samples))
    return [replace(one, eager=other.samples) for one, other in zip(measured, eager, strict=True)]
