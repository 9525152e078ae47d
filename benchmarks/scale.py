"""Cost per case with 100 generated cases and with 1,000: a run, collection, `list`, the HTML page.

    python benchmarks/scale.py

What a command costs with one case is taken off first, so start-up cannot hide a growing cost.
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


def generate(root, size):
    repros, modules = root / "repros" / "made", root / "tests" / "regressions" / "made"
    repros.mkdir(parents=True)
    modules.mkdir(parents=True)
    (root / "conftest.py").write_text('pytest_plugins = ["relapse.plugin"]\n')
    for number in range(size):
        (repros / f"case_{number}.py").write_text(REPRO.format(number=number))
        (modules / f"test_case_{number}.py").write_text(MODULE.format(number=number))


def measure(root, *command):
    """CPU seconds of a command with all that it started, and the MB of its largest process."""
    process = subprocess.Popen(
        [sys.executable, "-m", *command], cwd=root, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    commands = {
        "run": ("pytest", "-q", "-m", "compiled", "--relapse-json=results.json"),
        "collection": ("pytest", "-q", "--collect-only"),
        "list": ("relapse", "list"),
        "HTML page": ("relapse", "report", "results.json", "-o", "page.html"),
    }
    costs = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as root:
            generate(Path(root), size)
            costs |= {(name, size): measure(root, *command) for name, command in commands.items()}

    print(f"{'':12}{'CPU ms a case':>30}{'largest process, MB':>24}")
    print(f"{'cases':12}{100:>10}{1000:>10}{'ratio':>10}{100:>12}{1000:>12}")
    for name in commands:
        few, many = (1000 * (costs[name, n][0] - costs[name, 1][0]) / (n - 1) for n in SIZES[1:])
        memory = "".join(f"{costs[name, n][1]:12.0f}" for n in SIZES[1:])
        print(f"{name:12}{few:10.2f}{many:10.2f}{many / few:10.2f}{memory}")


if __name__ == "__main__":
    main()
