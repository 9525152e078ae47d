"""How many known bugs does a hunt find again, once their cases are taken out of the suite?

    python benchmarks/rediscovery.py PYTHON FOLDER --seed N [--budget SECONDS] [--jobs N]

It leaves out 20 reports, drawn at random from the silent ones that PYTHON's torch has on the CPU
and that 2.16.0 has fixed. Whether a finding is one of them must be decided by reading both, and
`relapse hunt --budget 0 -o FOLDER --releases 2.8..2.16` shows whether they were fixed together.
"""

import argparse
import random
from pathlib import Path

from relapse.builds.provider import BuildSpec, provide
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.program import Program
from relapse.model.versions import Status, Version, status_in
from relapse.workflows import suite
from relapse.workflows.hunt.hunting import Hunt
from relapse.workflows.hunt.record import Folder

LEFT_OUT = 20
FIXED_BY = Version.parse("2.16.0")


def can_be_found(case, machine):
    declared = case.declared
    forms = [Program.of(variant) for variant in case.variants() if variant.role == "compiled"]
    return (
        declared.issue
        and declared.silent
        and declared.status(machine, "cpu") is Status.BROKEN
        and status_in(declared.windows, FIXED_BY) is Status.GOOD
        and any(form.settings.device == "cpu" and not form.why_skipped(machine) for form in forms)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=float, default=3600)
    parser.add_argument("--seed", type=int, required=True, help="draw it afresh for each figure")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    cases, folder = suite.installed(), Folder(given.folder)
    with provide(BuildSpec(python=given.python)) as build, Pool(build, {}, jobs=given.jobs) as pool:
        fit = {case.declared.issue: case.name for case in cases if can_be_found(case, pool.machine)}
        left_out = random.Random(given.seed).sample(sorted(fit), LEFT_OUT)
        print(f"left out, of {len(fit)}:", *(fit[issue] for issue in left_out), sep="\n  ")
        # A finding that came from one of them would give it away.
        others = [c for c in cases if {c.declared.issue, *c.declared.sources}.isdisjoint(left_out)]
        options = Options(device="cpu", limit=60, say=lambda line: print(line, flush=True))
        Hunt(others, pool, options, folder, given.seed, silent=True).run(given.budget)
    for finding in folder.findings():
        print(folder.place_of(finding), finding.failure)


if __name__ == "__main__":
    main()
