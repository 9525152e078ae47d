"""Cost per case with 100 generated cases and with 1,000: a run, collection, `list`, the HTML page.

    python benchmarks/scale.py

What a command costs with one case is taken off first, so start-up cannot hide a growing cost.
The run counts the CPU time of every process. The other three cost about a millisecond a case, which
importing torch would drown, so they count their own process after its imports, at the best of five.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (1, 100, 1000)
REPRO = '''"""Generated case {number}.

https://example.org/{number}
"""
import torch

def run(compile):
    return compile(lambda x: x + {number}, backend="eager")(torch.zeros(2))
'''
MODULE = """from relapse import Raises, regression
test_it = regression(
    issue={number}, layer="dynamo", fails=Raises("KeyError"), broken=(), controls={{}}
)
"""
AFTER_IMPORTS = """
import runpy, sys, time, pytest, relapse.cli.app
sys.argv, started = sys.argv[1:], time.process_time()
try:
    runpy.run_module(sys.argv[0], run_name="__main__")
finally:
    open("seconds", "w").write(str(time.process_time() - started))
"""


def generate(root, size):
    repros, modules = root / "repros" / "made", root / "tests" / "regressions" / "made"
    repros.mkdir(parents=True)
    modules.mkdir(parents=True)
    (root / "conftest.py").write_text('pytest_plugins = ["relapse.plugin"]\n')
    for number in range(size):
        (repros / f"case_{number}.py").write_text(REPRO.format(number=number))
        (modules / f"test_case_{number}.py").write_text(MODULE.format(number=number))


def usage_of(root, *arguments):
    process = subprocess.Popen([sys.executable, *arguments], cwd=root, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    return usage


def with_its_children(root, *command):
    """CPU seconds, and the MB of the largest process."""
    usage = usage_of(root, "-m", *command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def by_itself(root, *command):
    def once():
        usage = usage_of(root, "-c", AFTER_IMPORTS, *command)
        return float(Path(root, "seconds").read_text()), usage.ru_maxrss / 1024

    return min(once() for _ in range(5))


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    commands = {
        "run": (with_its_children, "pytest", "-q", "-m", "compiled", "--relapse-json=results.json"),
        "collection": (by_itself, "pytest", "-q", "--collect-only"),
        "list": (by_itself, "relapse", "list"),
        "HTML page": (by_itself, "relapse", "report", "results.json", "-o", "page.html"),
    }
    costs = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as root:
            generate(Path(root), size)
            for name, (measure, *command) in commands.items():
                costs[name, size] = measure(root, *command)

    print(f"{'':12}{'CPU ms a case':>30}{'largest process, MB':>24}")
    print(f"{'cases':12}{100:>10}{1000:>10}{'ratio':>10}{100:>12}{1000:>12}")
    for name in commands:
        few, many = (1000 * (costs[name, n][0] - costs[name, 1][0]) / (n - 1) for n in SIZES[1:])
        memory = "".join(f"{costs[name, n][1]:12.0f}" for n in SIZES[1:])
        print(f"{name:12}{few:10.2f}{many:10.2f}{many / few:10.2f}{memory}")


if __name__ == "__main__":
    main()
