"""Verifying the fix for 185372, controls included, beside its repro under plain `python`.

    python benchmarks/verify.py [--rounds N]

It needs a torch that has the bug, such as 2.13.0. The plain runs use an overlay too, which is made
and patched off the clock, so both ways have the same bytecode. A first round makes that, and is not
counted. Exits 1 if verify takes more than twice as long.
"""

import argparse
import difflib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from relapse.builds.overlay import overlay_of
from relapse.model.machine import Build
from relapse.process.environment import empty_caches
from relapse.workflows import suite

WRAPPERS = "torch/_functorch/_aot_autograd/runtime_wrappers.py"
LIMIT = 2


def cost(command, expected, env):
    """Wall and CPU seconds of one process that starts with empty caches."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, **empty_caches(Path(folder)), **env}
        started, used = time.monotonic(), sum(os.times()[2:4])
        done = subprocess.run([sys.executable, *command], env=env, capture_output=True, text=True)
        spent = time.monotonic() - started, sum(os.times()[2:4]) - used
    if done.returncode != expected:
        sys.exit(f"{command} exited {done.returncode}, not {expected}:\n{done.stdout}{done.stderr}")
    return spent


def one_round(repro, patch):
    with overlay_of(Build()) as overlay:
        env = {**overlay.env, "PYTHONPATH": str(overlay.root)}
        old = overlay.read(WRAPPERS).decode()
        new = old.replace("_cc.run", "_cc.copy().run")
        before = cost([repro], 1, env)
        overlay.write({WRAPPERS: new.encode()})
        after = cost([repro], 0, env)
    sides = old.splitlines(True), new.splitlines(True), f"a/{WRAPPERS}", f"b/{WRAPPERS}"
    patch.write_text("".join(difflib.unified_diff(*sides)))
    verify = cost(["-m", "relapse", "verify", "185372", "--device=cpu", f"--patch={patch}"], 0, {})
    return before[0] + after[0], before[1] + after[1], *verify


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    repro = suite.find("185372")[0].repro
    with tempfile.TemporaryDirectory() as folder:
        timings = [one_round(repro, Path(folder, "fix.patch")) for _ in range(rounds + 1)][1:]

    plain_wall, plain_cpu, wall, cpu = map(statistics.median, zip(*timings, strict=True))
    print(f"{'':32}{'wall':>8}{'CPU':>8}")
    print(f"{'plain python, before and after':32}{plain_wall:7.1f}s{plain_cpu:7.1f}s")
    print(f"{'relapse verify':32}{wall:7.1f}s{cpu:7.1f}s")
    print(f"{'ratio':32}{wall / plain_wall:8.2f}{cpu / plain_cpu:8.2f}")
    sys.exit(wall > LIMIT * plain_wall)


if __name__ == "__main__":
    main()
