"""This module reads the runs of one build on several machines as one."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from relapse.model.machine import Machine
from relapse.model.results import JUDGE, Result, Run
from relapse.model.verdict import Verdict


def pooled(runs: Iterable[Run]) -> list[list[Run]]:
    """Groups the runs that differ only in their machines, and agree on each test they share."""
    pools: list[list[Run]] = []
    for run in runs:
        fitting = (
            pool
            for pool in pools
            if _build(pool[0]) == _build(run) and not contradicted([*pool, run])
        )
        if pool := next(fitting, None):
            pool.append(run)
        else:
            pools.append([run])
    return pools


def as_one(runs: Sequence[Run]) -> Run:
    """Joins runs into one that is to be shown, and never stored.

    Its machine names all of theirs, as in "AVX2 and AVX512".
    """
    runs = sorted(runs, key=lambda run: run.date)
    # A later run overrules an earlier one, but a machine that had to skip a test overrules nothing.
    results = [result for run in runs for result in run.results]
    # Nor does an older judge overrule today's.
    results.sort(key=lambda result: (result.verdict is not Verdict.SKIPPED, result.judge >= JUDGE))
    return replace(
        runs[-1],
        machine=_all_of([run.machine for run in runs]),
        results=tuple({result.id: result for result in results}.values()),
    )


def contradicted(runs: Iterable[Run]) -> list[str]:
    """Returns the tests that ended differently in two of the runs."""
    first: dict[str, Result] = {}
    ran = (r for run in runs for r in run.results if r.verdict is not Verdict.SKIPPED)
    return sorted({r.id for r in ran if not _agree(first.setdefault(r.id, r), r)})


def _agree(one: Result, other: Result) -> bool:
    return one.verdict is other.verdict and (
        one.failure == other.failure or bool(one.failure and one.failure.is_same_bug(other.failure))
    )


def _build(run: Run) -> Hashable:
    machine = run.machine
    # To a CPU, every flavour of wheel from one commit is the same compiler.
    any_flavour = machine.commit and all(result.device == "cpu" for result in run.results)
    wheel = machine.version if any_flavour else (machine.torch, machine.triton)
    python = machine.python.rpartition(".")[0]
    return wheel, machine.commit, machine.patched, python, frozenset(run.env.items())


def _all_of(machines: Sequence[Machine]) -> Machine:
    def each(values: Iterable[str | None]) -> str:
        return " and ".join(sorted(set(filter(None, values))))

    gpus = [machine.gpu for machine in machines if machine.gpu]
    release = machines[-1].torch.partition("+")[0]
    flavours = each(machine.torch.partition("+")[2] for machine in machines).replace(" ", "-")
    return replace(
        machines[-1],
        torch=f"{release}+{flavours}" if flavours else release,
        triton=each(machine.triton for machine in machines) or None,
        python=each(machine.python for machine in machines),
        compiler=each(machine.compiler for machine in machines) or None,
        cpu=each(machine.cpu for machine in machines),
        gpu=replace(gpus[-1], name=each(gpu.name for gpu in gpus)) if gpus else None,
    )
