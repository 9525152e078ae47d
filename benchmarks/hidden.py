"""Does `relapse check` find the suite's silent bugs where they are hidden in a real model?

    python benchmarks/hidden.py BAD_PYTHON GOOD_PYTHON [NUMBER...] [--jobs N]

Both interpreters need timm. Each bug is in 2.13.0 and not in 2.16.0.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from training.triggers import NUMBERS

TRAIN = Path(__file__).with_name("training") / "train.py"


def answer(number, python):
    job = ["vit", "--depth=1", "--steps=3", "--batch=6", f"--hide={number}"]
    check = [sys.executable, "-m", "relapse", "check", TRAIN, f"--python={python}", "--json"]
    found = json.loads(subprocess.run([*check, "--", *job], capture_output=True).stdout)
    print(number, found["machine"]["torch"], found["answer"], found["reason"], flush=True)
    return found["answer"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs=2)
    parser.add_argument("numbers", nargs="*", type=int, default=NUMBERS)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    with ThreadPoolExecutor(given.jobs) as pool:
        answers = list(pool.map(lambda n: [answer(n, p) for p in given.pythons], given.numbers))
    right = answers.count(["present", "absent"])
    print(f"{right} of {len(answers)} are present on the first and absent on the second")


if __name__ == "__main__":
    main()
