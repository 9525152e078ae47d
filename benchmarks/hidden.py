"""Does `relapse check` find the suite's silent bugs where they are hidden in a real model?

    python benchmarks/hidden.py BAD_PYTHON GOOD_PYTHON [NUMBER...] [--jobs N] [--repros FOLDER]

With --repros, it takes each bug from a model of over 100 operators to a short script: by
`check --save-repro`, and then by `minimize` if that is still needed. The script must fail on the
first interpreter and pass on the second. Each bug is in 2.13.0 and not in 2.16.0.

The ViT, in which the bugs are hidden without --repros, needs timm.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from training.triggers import NUMBERS, OF_TRACING

from relapse.source.layout import count_lines

TRAIN = Path(__file__).with_name("training") / "train.py"
MOST_LINES, MOST_SECONDS = 25, 240
DEPTHS = {"mlp": 20, "vit": 5}  # at which each model has over 100 operators


def relapse(*words):
    """Returns a command's JSON, and the wall and CPU seconds that it took with its processes."""
    started, command = time.monotonic(), [sys.executable, "-m", "relapse", *map(str, words)]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with child.stdout:
        said = child.stdout.read()
    _, child.returncode, used = os.wait4(child.pid, 0)
    return json.loads(said or "{}"), time.monotonic() - started, used.ru_utime + used.ru_stime


def check(number, python, model, depth, *flags):
    job = [model, f"--depth={depth}", "--steps=3", "--batch=6", f"--hide={number}"]
    return relapse("check", TRAIN, f"--python={python}", "--json", *flags, "--", *job)


def answer(number, python):
    found, _, _ = check(number, python, "vit", 1)
    print(number, found["machine"]["torch"], found["answer"], found["reason"], flush=True)
    return found["answer"]


def to_a_repro(number, bad, good, folder, model):
    """Says whether the bug became a short script that fails, in time, going by CPU seconds."""
    script = folder / f"slice_{number}.py"
    script.unlink(missing_ok=True)
    script.with_suffix(".pt").unlink(missing_ok=True)
    flags = f"--save-repro={script}", "--timeout=0"
    found, wall, cpu = check(number, bad, model, DEPTHS[model], *flags)
    print(number, found["reason"], *found["notes"], sep="\n  ", flush=True)
    if not script.exists():
        return False
    if count_lines(script.read_text()) > MOST_LINES or "assert" not in script.read_text():
        saved, script = script, folder / f"small_{number}.py"
        _, more_wall, more_cpu = relapse("minimize", saved, "-o", script, "--python", bad, "--json")
        wall, cpu = wall + more_wall, cpu + more_cpu
    lines = count_lines(script.read_text())
    on_bad, on_good = (subprocess.run([p, script], capture_output=True) for p in (bad, good))
    fails, passes = b"AssertionError" in on_bad.stderr, on_good.returncode == 0
    said = f"{lines} lines in {wall:.0f} s, {cpu:.0f} CPU s; fails: {fails}, then passes: {passes}"
    print(number, f"{script.name}: {said}", flush=True)
    return fails and passes and lines <= MOST_LINES and cpu <= MOST_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs=2)
    parser.add_argument("numbers", nargs="*", type=int)
    parser.add_argument("--repros", type=Path, help="the folder that gets the scripts")
    parser.add_argument("--model", choices=DEPTHS, default="mlp", help="for --repros")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    pythons, numbers = given.pythons, given.numbers
    with ThreadPoolExecutor(given.jobs) as pool:
        if given.repros:
            given.repros.mkdir(parents=True, exist_ok=True)
            numbers = numbers or [number for number in NUMBERS if number not in OF_TRACING]
            done = sum(
                pool.map(lambda n: to_a_repro(n, *pythons, given.repros, given.model), numbers)
            )
            limits = f"at most {MOST_LINES} lines within {MOST_SECONDS} CPU seconds"
            print(f"{done} of {len(numbers)} became a script of {limits}")
            return
        answers = list(pool.map(lambda n: [answer(n, p) for p in pythons], numbers or NUMBERS))
    right = answers.count(["present", "absent"])
    print(f"{right} of {len(answers)} are present on the first and absent on the second")


if __name__ == "__main__":
    main()
