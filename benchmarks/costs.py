"""Bisecting six planted regressions of cost, and comparing a build with itself.

    python benchmarks/costs.py [--only NAME ...] [--bisections 20] [--comparisons 40]
                               [--device cuda] [--isolation spawn] [--quiet-machine]

The eight builds are overlays of the installed torch, which should be 2.13.0. In each bisection, the
builds from one on have a regression. A process keeps one core busy meanwhile. Exits 1 if a wrong
build is blamed, if the right one is missed in over 1 run of 20, or if over 1 comparison of 40
raises an alarm.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from relapse.builds.overlay import overlay_of
from relapse.judge.costs.builds import compare_builds, gauges_on
from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.costs.changes import CostChange, Trend
from relapse.model.costs.limits import Limit
from relapse.model.machine import Build
from relapse.workflows.bisect.costs import steps_among
from relapse.workflows.shared import targets

BUILDS = 8
JOB = """
import sys, torch

device, backend, *lengths = sys.argv[1:]
width = 2**18 if device == "cuda" else 2**13

@torch.compile(backend=backend)
def step(x):
    y = torch.tanh(x * 2).sin()
    return y - y.mean(1, keepdim=True)

torch.set_num_threads(1)
for length in lengths:
    x = torch.randn(int(length), width, device=device)
    for _ in range(40 // len(lengths)):
        step(x)
"""
AROUND_A_CALL = """
def _planted(graph, inputs, call=CompiledFxGraph.__call__, kept=[]):
    def now():
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.thread_time()

    import time
    started = now()
    outputs = call(graph, inputs)
    {}
    return outputs

CompiledFxGraph.__call__ = _planted
"""


class Plant(NamedTuple):
    cost: str
    file: str  # of torch's, to which `lines` are added
    lines: str
    arguments: tuple[str, ...] = ("inductor", "256")


PLANTS = {
    "graph-break": Plant(
        "graph-breaks",
        "torch/_dynamo/variables/torch.py",
        """
def _planted(self, *args, call=TorchInGraphFunctionVariable.call_function):
    if self.value is torch.tanh:
        unimplemented(gb_type="planted", context="", explanation="tanh is not traced", hints=[])
    return call(self, *args)

TorchInGraphFunctionVariable.call_function = _planted
""",
        ("eager", "4"),
    ),
    "lost-guard": Plant(
        "recompiles",
        "torch/_dynamo/config.py",
        "sys.modules[__name__].automatic_dynamic_shapes = False",
        ("eager", "4", "5", "6", "7"),
    ),
    "lost-fusion": Plant(
        "kernels", "torch/_inductor/scheduler.py", "Scheduler.can_fuse = lambda *_, **__: False"
    ),
    "slow-pass": Plant(
        "compile-time",
        "torch/_dynamo/convert_frame.py",
        """
def _compile(*args, real=_compile, **kwargs):
    def now():
        return time.thread_time() + sum(os.times()[2:4])

    started = now()
    result = real(*args, **kwargs)
    until = now() + (now() - started) / 5
    while now() < until:
        pass
    return result
""",
    ),
    "slow-kernel": Plant(
        "run-time",
        "torch/_inductor/output_code.py",
        AROUND_A_CALL.format(
            "until = now() + (now() - started) / 5\n    while time.thread_time() < until: pass"
        ),
    ),
    "kept-tensor": Plant(
        "memory",
        "torch/_inductor/output_code.py",
        AROUND_A_CALL.format("kept[:] = outputs"),
    ),
}


@contextmanager
def planted(overlays, plant):
    originals = [overlay.read(plant.file) for overlay in overlays]
    for overlay, original in zip(overlays, originals, strict=True):
        overlay.write({plant.file: original + f"\n{plant.lines}\n".encode()})
    yield
    for overlay, original in zip(overlays, originals, strict=True):
        overlay.write({plant.file: original})


def pool_on(overlay, program, plant):
    warm_up = plant.arguments[0] == "inductor"
    return Pool(overlay.build, overlay.env, isolation=program.isolation, warm_up=warm_up)


def bisect(overlays, program, plant, culprit):
    """Returns the builds that are blamed."""

    @contextmanager
    def opened(at):
        pool = pool_on(overlays[at], program, plant)
        with pool, gauges_on([pool], program, Options()) as (gauge,):
            yield gauge

    with planted(overlays[culprit:], plant):
        steps = steps_among(list(map(str, range(BUILDS))), Limit.parse(plant.cost), opened, False)
    for stretch in (*steps.found, *steps.unsure):
        print(f"  {stretch.before} to {stretch.after}: {stretch.change}", file=sys.stderr)
    return [step.after for step in steps.found]


def compare_with_itself(pools, program, plant):
    limit = Limit.parse(plant.cost)
    with gauges_on(pools, program, Options()) as gauges:
        change = CostChange(limit, *compare_builds(limit, gauges))
    print(f"  {change}", file=sys.stderr)
    return change.trend


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=PLANTS, default=list(PLANTS))
    parser.add_argument("--bisections", type=int, default=20)
    parser.add_argument("--comparisons", type=int, default=40)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--isolation", choices=("fork", "spawn"), default="fork")
    parser.add_argument("--quiet-machine", action="store_true", help="keep no core busy")
    given = parser.parse_args()

    with ExitStack() as stack:
        job = Path(stack.enter_context(tempfile.TemporaryDirectory()), "job.py")
        job.write_text(JOB)
        overlays = [stack.enter_context(overlay_of(Build())) for _ in range(BUILDS)]
        if not given.quiet_machine:
            stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)

        def trials(count):
            for number, name in zip(range(count), itertools.cycle(given.only)):
                target = targets.resolve(str(job), (given.device, *PLANTS[name].arguments))
                program = replace(target.programs[0], isolation=given.isolation)
                yield number, name, program, time.monotonic()

        right = wrong = 0
        for number, name, program, started in trials(given.bisections):
            culprit = 1 + (3 * number + 4) % (BUILDS - 1)
            blamed = bisect(overlays, program, PLANTS[name], culprit)
            right, wrong = right + (blamed == [culprit]), wrong + bool({*blamed} - {culprit})
            seconds = time.monotonic() - started
            print(f"{name} in build {culprit}: blamed {blamed}, in {seconds:.0f} s", flush=True)

        trends = []
        pools = [Pool(one.build, one.env, isolation=given.isolation) for one in overlays[:2]]
        pools = list(map(stack.enter_context, pools))
        for _, name, program, started in trials(given.comparisons):
            trends.append(compare_with_itself(pools, program, PLANTS[name]))
            seconds = time.monotonic() - started
            cost = PLANTS[name].cost
            print(f"{cost} against itself: {trends[-1].value}, in {seconds:.0f} s", flush=True)

    alarms = trends.count(Trend.GREW) + trends.count(Trend.SHRANK)
    print(f"{given.bisections} bisections: {right} blamed the right build, and {wrong} a wrong one")
    unsure = trends.count(Trend.UNKNOWN)
    print(f"{given.comparisons} comparisons: {alarms} raised an alarm, and {unsure} could not tell")
    sys.exit(wrong > 0 or right < 0.95 * given.bisections or alarms > given.comparisons / 40)


if __name__ == "__main__":
    main()
