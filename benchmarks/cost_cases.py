"""Repeating cases, to see whether a busy machine ever changes their verdicts.

    python benchmarks/cost_cases.py CASE ... [--python PYTHON ...] [--runs 20]

Each form's compiled test runs on the CPU, under the first interpreter on which it is declared
broken. Exits 1 unless every run of every form shows its bug.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.machine import Build
from relapse.model.verdict import Verdict
from relapse.model.versions import Status
from relapse.workflows.run.testing import run_test
from relapse.workflows.shared import targets


def is_broken(test, machine):
    return test.variant.case.declared.status(machine, "cpu") is Status.BROKEN


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="+", metavar="CASE")
    parser.add_argument("--python", nargs="+", type=Path, default=[Path(sys.executable)])
    parser.add_argument("--runs", type=int, default=20)
    given = parser.parse_args()

    waiting = [test for case in given.cases for test in targets.resolve(case).compiled_on("cpu")]
    unsteady = 0
    for python in given.python:
        with Pool(Build(python, str(python))) as pool:
            machine = pool.machine
            for test in [test for test in waiting if is_broken(test, machine)]:
                waiting.remove(test)
                started = time.monotonic()
                results = [run_test(test, pool, Options())[0] for _ in range(given.runs)]
                verdicts = Counter(result.verdict.value for result in results)
                unsteady += verdicts[Verdict.KNOWN.value] < given.runs
                each = (time.monotonic() - started) / given.runs
                print(f"{test.id} on {machine.torch}: {dict(verdicts)}, {each:.1f} s a run")
                for result in (one for one in results if one.verdict is not Verdict.KNOWN):
                    print(f"  {result.reason}")
                sys.stdout.flush()
    for test in waiting:
        print(f"{test.id} is broken on none of these builds")
    sys.exit(bool(unsteady or waiting))


if __name__ == "__main__":
    main()
