"""Does `--for` put a case in the first five, where its trigger is hidden in a real model?

    python benchmarks/ranking.py PYTHON [--seed N] [--cases N] [--reworded]

The interpreter needs timm and transformers. The cases are drawn by the seed from those that compile
on a CPU, and each one's own function runs inside a ViT, a Llama, a ConvNeXt or a BERT. With
--reworded they are the ten of training/triggers.py, which share no source with their repros.
"""

import argparse
import itertools
import pickle
import random
from pathlib import Path

from training.triggers import NUMBERS

from relapse.judge.options import Options
from relapse.model.machine import Build
from relapse.process.runner import Runner
from relapse.workflows import suite
from relapse.workflows.ranking import similar
from relapse.workflows.ranking.inventory import inventory
from relapse.workflows.shared import targets

TRAINING = Path(__file__).with_name("training")
MODELS = ("vit", "llama", "convnext", "bert")


def drawn(cases, seed, count):
    forms = {
        case.name: case
        for case in reversed(cases)
        if any(variant.device == "cpu" for variant in case.variants())
        and f"def {case.declared.function}(compile" in case.repro.read_text()
    }
    chosen = random.Random(seed).sample(sorted(forms), count)
    for name, model in zip(chosen, itertools.cycle(MODELS)):
        case = forms[name]
        arguments = pickle.dumps(dict(case.declared.arguments)).hex()
        yield name, ["hiding.py", model, str(case.repro), case.declared.function, arguments]


def reworded():
    for number in NUMBERS:
        job = ["train.py", "vit", "--depth=1", "--steps=2", "--batch=6", f"--hide={number}"]
        yield suite.find(str(number))[0].name, job


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--reworded", action="store_true")
    given = parser.parse_args()
    cases, places = suite.installed(), []
    jobs = reworded() if given.reworded else drawn(cases, given.seed, given.cases)
    with Runner(Build(python=given.python), warm_up=False) as runner:
        for name, (file, *arguments) in jobs:
            (program,) = targets.resolve(str(TRAINING / file), arguments).programs
            ours = inventory(program, runner, Options(say=print))
            order = list(dict.fromkeys(near.case.name for near in similar.ranked(cases, ours)))
            places.append(order.index(name) + 1)
            print(f"{places[-1]:4}  {name} in {arguments[0]}", flush=True)
    found = sum(place <= 5 for place in places)
    print(f"{found} of {len(places)} are in the first five, of {len(order)} reports")


if __name__ == "__main__":
    main()
