"""When `resembles:` speaks, is it right, and how often does it speak?

    python benchmarks/resemblance SET [--failures FILE]

Each failure is a real one: `check` finds it in a script, on this build's CPU. The figures in the
docs are for torch 2.13.0. FILE keeps the failures, so that a change to the ranking needs no run.

The set `tuning` is what the rule was developed on. The set `held-out` was drawn and written after
the rule had been fixed. It has 30 bugs of the suite, each written afresh into a piece of a model.
Its 30 failures with no case are the first 20 of those, each with its case taken out of the suite,
and 10 faults that are planted in a model which has the operators of several cases.

A model wrote the scripts, and so the labels are model-labelled. Only the very case is right:
another report of the same root cause counts as wrong.
"""

import argparse
import pickle
import tempfile
from dataclasses import replace
from pathlib import Path

import drawing

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.outcome import State
from relapse.workflows import suite
from relapse.workflows.ranking import resembling
from relapse.workflows.shared import targets


def failures(pool, trials, file, kept):
    """Yields each trial that fails, with its failure. Its script is then in `file`."""
    for trial in trials:
        file.write_text(trial.source)
        if trial.source not in kept:
            program = replace(targets.resolve(str(file)).programs[0], isolation="fork")
            outcome = pool.judge(program, Options(locate=True, limit=60))
            kept[trial.source] = outcome.failure if outcome.state is State.BUG else None
        if kept[trial.source]:
            yield trial, kept[trial.source]
        else:
            print(f"{'':7} {trial.name} shows no bug as a script, and is left out", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["tuning", "held-out"])
    parser.add_argument("--failures", type=Path)
    given = parser.parse_args()
    is_kept = given.failures and given.failures.exists()
    kept = pickle.loads(given.failures.read_bytes()) if is_kept else {}
    cases, counts = suite.installed(), []
    with Pool() as pool, tempfile.TemporaryDirectory() as folder:
        # A kept failure names lines of its script, so that must have the same path each time.
        file = (
            given.failures.absolute().with_suffix(".job.py")
            if given.failures
            else Path(folder, "job.py")
        )
        for kind, count, trials in drawing.SETS[given.set](cases, pool.machine):
            said = []
            for trial, failure in failures(pool, trials, file, kept):
                rest = [case for case in cases if trial.is_known or case.name != trial.name]
                near = resembling.nearest(rest, file, failure, None, pool.machine)
                name = near[0].case.name if near else ""
                said.append("silent" if not name else "right" if name == trial.name else "WRONG")
                print(f"{said[-1]:7} {trial.name}{f': {name}' if said[-1] == 'WRONG' else ''}")
                if given.failures:
                    given.failures.write_bytes(pickle.dumps(kept))
                if len(said) == count:
                    break
            counts.append((kind, said))
    for kind, said in [*counts, ("in all", [one for _, some in counts for one in some])]:
        spoken, right = len(said) - said.count("silent"), said.count("right")
        print(f"{kind}: it speaks on {spoken} of {len(said)}, and is right on {right}")


if __name__ == "__main__":
    main()
