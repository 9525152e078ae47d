"""What does NNSmith find on one core, in the time that `rediscovery.py` gives a hunt?

    OMP_NUM_THREADS=1 python benchmarks/nnsmith_baseline.py FOLDER [--budget SECONDS]

The interpreter needs torch and nnsmith 0.1.0. That release has no back end for torch.compile, so
its models are compiled here, with its default size and tolerance. FOLDER gets a file for each model
that fails, to be read beside the list of bugs that were left out.
"""

import argparse
import itertools
import multiprocessing
import sys
import time
from collections import Counter
from pathlib import Path

import torch
from nnsmith.graph_gen import model_gen
from nnsmith.materialize import Model
from nnsmith.narrow_spec import auto_opset
from nnsmith.util import set_seed
from torch.fx.experimental.proxy_tensor import make_fx

ENDINGS = {0: "agreed", 1: "not valid", 2: "raised", 3: "differed"}
NETWORK = Model.init("torch", backend_target="cpu")


def attempt(seed, operators, folder):
    set_seed(seed)
    graph = model_gen(operators, "symbolic-cinit", max_nodes=5, seed=seed)
    model = NETWORK.from_gir(graph.make_concrete())
    model.refine_weights()
    oracle = model.make_oracle()
    # These checks read values, which cannot be traced.
    model.torch_model.debug_numeric = lambda _: None
    model.torch_model.check_intermediate_numeric = model.torch_model.use_gradient = False
    with torch.no_grad():
        inputs = [torch.from_numpy(value) for value in oracle.input.values()]
        traced = make_fx(model.torch_model, pre_dispatch=True)(*inputs)
        expected, ending = traced(*inputs), 2
        try:
            actual, ending = torch.compile(traced, fullgraph=True)(*inputs), 3
            torch.testing.assert_close(actual, expected, rtol=1e-2, atol=1e-3, equal_nan=True)
        except Exception as error:
            given = [(x.dtype, tuple(x.shape)) for x in inputs]
            file = folder / f"{ENDINGS[ending]}-{seed}.txt"
            file.write_text(f"{given}\n{traced.code}\n{str(error)[:600]}\n")
            sys.exit(ending)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=float, default=3600)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    NETWORK.add_seed_setter()
    operators, tally = auto_opset(NETWORK), Counter()
    torch.compile(torch.sin)(torch.ones(16))  # so that every fork is warm, as a hunt's are
    deadline = time.monotonic() + given.budget
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=attempt, args=(seed, operators, given.folder))
        child.start()
        child.join(60)
        child.kill()
        tally[ENDINGS.get(child.exitcode, "crashed")] += 1
        print(f"{tally.total()} models: {dict(tally)}", flush=True)


if __name__ == "__main__":
    main()
