"""Finding the releases at which five published architectures got dearer or cheaper by over 20%.

    python benchmarks/cost_steps.py PYTHON ... [--only NAME ...] [--cost NAME ...] [--attempts 30]

Name the interpreters oldest first. Each cost is sampled once on each. Neighbours whose samples lie
over 15% apart are then compared in turns, as `relapse diff` would need.
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from relapse.judge.costs.builds import compare_builds, gauges_on
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.costs.changes import CostChange
from relapse.model.costs.limits import Cost, Limit
from relapse.model.machine import Build
from relapse.workflows.shared import targets

JOB = Path(__file__).parent / "training" / "published.py"
ARCHITECTURES = ("Llama", "ResNet", "ConvNeXt", "Transformer", "LSTM")
STEP, WORTH_A_LOOK = 0.2, 0.15


def report(cost, gauges, releases):
    samples = [gauge.sample(cost, 0) for gauge in gauges]
    figures = (sample.why_not or cost.spell(sample.total) for sample in samples)
    print(f"  {cost.value}: {', '.join(figures)}", flush=True)
    limit = Limit(cost, share=STEP)
    for old, new in pairwise(at for at, sample in enumerate(samples) if not sample.why_not):
        low, high = sorted((samples[old].total, samples[new].total))
        if high > (1 + WORTH_A_LOOK) * low:
            change = CostChange(limit, *compare_builds(limit, (gauges[old], gauges[new])))
            print(f"    {releases[old]} to {releases[new]}: {change}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pythons", nargs="+", type=Path, metavar="PYTHON")
    parser.add_argument("--only", nargs="+", choices=ARCHITECTURES, default=ARCHITECTURES)
    parser.add_argument("--cost", nargs="+", type=Cost, default=list(Cost), metavar="NAME")
    parser.add_argument("--attempts", type=int, help="the most rounds of a comparison")
    given = parser.parse_args()

    with ExitStack() as stack:
        pools = [stack.enter_context(Pool(Build(path, str(path)))) for path in given.pythons]
        releases = [pool.machine.torch for pool in pools]
        for name in given.only:
            print(f"{name} on {', '.join(releases)}", flush=True)
            program = replace(targets.resolve(str(JOB), (name,)).programs[0], isolation="fork")
            with gauges_on(pools, program, Options(attempts=given.attempts)) as gauges:
                for cost in given.cost:
                    report(cost, gauges, releases)


if __name__ == "__main__":
    main()
