"""This module serves `matrix --cost`: it measures each test on all the builds, in turns."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from relapse.builds.provider import BuildSpec, provide
from relapse.judge.costs.builds import compare_builds, gauges_on
from relapse.judge.pool import Pool
from relapse.model.costs.limits import Limit
from relapse.model.costs.measurements import Measurement
from relapse.model.errors import CannotTell
from relapse.model.program import Program
from relapse.model.results import Result, Results, Run
from relapse.model.verdict import Verdict
from relapse.storage.ledger import Ledger
from relapse.workflows.matrix.grid import short_names
from relapse.workflows.matrix.measuring import Plan


def measure_costs(
    plan: Plan, limits: Sequence[Limit], specs: Sequence[BuildSpec], ledger: Ledger
) -> list[str]:
    """Adds the costs to the results that `ledger` has. Returns why any could not be measured."""
    troubles: list[str] = []
    with ExitStack() as stack:
        pools = []
        for spec in specs if limits else ():
            with suppress(CannotTell):  # the tests have said what is wrong with this build
                build = stack.enter_context(provide(spec))
                pool = stack.enter_context(Pool.fit_for(plan.tests, build, plan.env))
                pools += [pool] if pool.machine else []
        for test in (test for test in plan.tests if test.role == "compiled"):
            for limit in limits:
                troubles += _measure(test, limit, pools, plan, ledger)
    return troubles


def _measure(
    test: Program, limit: Limit, pools: Sequence[Pool], plan: Plan, ledger: Ledger
) -> Iterator[str]:
    stored = {p: result for p in pools if (result := _result_of(test, p, plan, ledger))}
    earlier = [result.measurement_of(limit.cost) for result in stored.values()]
    if not stored or (_still_hold(earlier) and not plan.rerun):
        return
    plan.options.say(f"{test.label} on {', '.join(pool.machine.torch for pool in stored)}")
    with gauges_on(list(stored), test, plan.options) as gauges:
        measured = compare_builds(limit, gauges)
    for (pool, result), one in zip(stored.items(), measured, strict=True):
        others = (other for other in result.costs if other.cost is not one.cost)
        with ledger.run_on(pool.machine, plan.env):
            ledger.add(test.subject, replace(result, costs=(*others, one)))
        if not (one.samples or result.failure):  # a failure is in the grid, and explains it
            yield f"On {pool.machine.torch}, the {one.cost.value} of {test.label} was {one}."


def _result_of(test: Program, pool: Pool, plan: Plan, ledger: Ledger) -> Result | None:
    setting = Run(machine=pool.machine, date="", results=(), env=plan.env).setting
    results = (r for run in ledger.results.runs if run.setting == setting for r in run.results)
    return next((r for r in results if r.id == test.id and r.verdict is not Verdict.SKIPPED), None)


def _still_hold(measured: Sequence[Measurement | None]) -> bool:
    """Says whether every build has its figure and, if that is a time, from the same turns."""
    turns = {one.turns if one and one.samples else None for one in measured}
    return len(turns) == 1 and None not in turns


def cost_table(results: Results, limits: Sequence[Limit]) -> Iterator[str]:
    """Yields the figure of each test on each build."""
    names = short_names(results.subjects.values())
    for cost in (limit.cost for limit in limits):
        rows: dict[str, list[str]] = {}
        for run in results.runs:
            for result in run.results:
                if one := result.measurement_of(cost):
                    variant = "" if result.device == "script" else f"[{result.variant}]"
                    own = rows.setdefault(names[result.subject] + variant, [])
                    own.append(f"  {run.machine.torch}: {one}")
        for name, lines in rows.items():
            yield from ("", f"{cost.value} of {name}", *lines)
