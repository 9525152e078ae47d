"""This module joins several results files into one, and names the parts that they lack."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from relapse.model.results import Results, Run, gathered, joined
from relapse.storage.transitions import fails


def merged(parts: Sequence[Results]) -> Results:
    """Returns one run for each setting.

    A run is complete if none of its shards is missing or cut short.
    """
    runs = [run for part in parts for run in part.runs]
    incomplete = {_job(same[0]) for same in _jobs(runs) if any(_gaps(same))}
    by_setting: dict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        by_setting[run.setting].append(
            replace(run, shard=None, complete=_job(run) not in incomplete)
        )
    subjects = {name: subject for part in parts for name, subject in part.subjects.items()}
    return gathered(subjects, map(joined, by_setting.values()))


def added(old: Results, new: Results) -> Results:
    """Puts `new` on top of `old`. A result gives way only to that of its test in its setting."""
    runs = list(old.runs)
    for run in new.runs:
        again, whole = {result.id for result in run.results}, [run]
        others = [other for other in runs if other.setting != run.setting]
        for same in (other for other in runs if other.setting == run.setting):
            rest = replace(same, results=tuple(r for r in same.results if r.id not in again))
            # What is left of a shard keeps its date, since another shard may have those tests now.
            (others if same.shard or run.shard else whole).append(rest)
        together = replace(joined(whole), date=run.date, complete=run.complete)
        runs = [*others, together]
    return gathered({**old.subjects, **new.subjects}, runs)


def repeats_whole(old: Results, new: Results) -> bool:
    """Says whether `old` is one run, and `new` answers each of its tests again, on any build."""

    def answered(run: Run) -> set[str]:
        return {result.id for result in run.results if fails(result) is not None}

    match old.runs, new.runs:
        case [before], [after]:
            return (
                after.complete and before.env == after.env and answered(before) <= answered(after)
            )
    return False


def gaps(parts: Sequence[Results]) -> list[str]:
    """Returns a sentence for each shard that is missing and each run that was interrupted."""
    runs = (run for part in parts for run in part.runs)
    return [gap for same in _jobs(runs) for gap in _gaps(same)]


def _job(run: Run) -> Hashable:
    """Returns a key that the shards of one job have in common.

    The shards of one job may land on different CPUs, so they need not share a setting.
    """
    if run.shard is None:
        return run.setting
    machine = run.machine
    return machine.torch, machine.commit, not machine.gpu, frozenset(run.env.items()), run.shard[1]


def _jobs(runs: Iterable[Run]) -> Iterable[list[Run]]:
    by_job: dict[Hashable, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.date):
        by_job[_job(run)].append(run)
    return by_job.values()


def _gaps(runs: Sequence[Run]) -> Iterator[str]:
    latest = {run.shard: run for run in runs}
    machine, shard = runs[0].machine, runs[0].shard
    build = f"torch {machine.torch}" + (f" with {machine.gpu.name}" if machine.gpu else "")
    if shard is None:
        if not latest[None].complete:
            yield f"The run on {build} is incomplete: some of its tests did not run."
        return
    count = shard[1]
    for index in range(1, count + 1):
        if (index, count) not in latest:
            yield f"Shard {index}/{count} of the run on {build} is missing."
        elif not latest[index, count].complete:
            yield f"Shard {index}/{count} of the run on {build} is incomplete: it was interrupted."
