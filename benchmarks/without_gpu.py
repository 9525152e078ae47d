"""Check the cases against this Python's torch, as far as a machine without a GPU can.

    PYTHONPATH=src OTHER_PYTHON benchmarks/without_gpu.py [NUMBER...]

It looks up every repro's private names and config keys, and has Dynamo trace each CUDA-only form on
fake tensors. Inductor is never reached. A form "ran" to its end, "raised" what its case declares,
was "traced" before it stopped, or "stopped" before any graph. It stops where it needs a value, a
stream or autograd's engine, so a stop is news only if a release that ran on a GPU lacks it.
"""

import collections
import inspect
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context

import torch
import torch.utils._triton
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from relapse.model.failure import scrub
from relapse.model.program import Program
from relapse.observe import exceptions
from relapse.observe.enter import entries
from relapse.observe.enter.missing_names import first_lack
from relapse.source.private_names import option_names, private_names
from relapse.workflows import suite


def trace(repro, expected):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph.forward

    def compile(model=None, *, fullgraph=False, dynamic=None, **_):
        return torch.compile(model, backend=backend, fullgraph=fullgraph, dynamic=dynamic)

    signal.alarm(30)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        with FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv(), static_shapes=True):
            function = entries.load(repro)
            parameters = inspect.signature(function).parameters
            device = {"device": "cuda"} if "device" in parameters else {}
            tool = torch.export.export if "export" in parameters else compile
            function(tool, **repro.keywords, **device)
    except Exception as error:
        failure = exceptions.describe(error)
        if any(signature.matches(failure) for signature in expected):
            return "raised", ""
        # Dynamo's message lists the fake tensors before it comes to the error.
        said = scrub(failure.message).rpartition("): got ")[2].partition("\n")[0]
        return "traced" if graphs else "stopped", f"{failure.name}: {said[:200]}"
    return "ran", "" if graphs else "it made no graph"


def trace_in_a_fork(program):
    expected = (*program.signatures, *program.accepts, *program.eager_raises)
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        try:
            return child.submit(trace, program.entry, expected).result()
        except BrokenProcessPool:
            return "stopped", "the process died"


def findings(case):
    programs = [Program.of(variant) for variant in case.variants()]
    if lack := first_lack(private_names(case.repro.read_bytes(), case.declared.function)):
        yield "skipped", lack
    elif all(program.settings.device == "cuda" for program in programs):
        yield trace_in_a_fork(next(p for p in programs if p.role == "compiled"))
    if lack := first_lack(name for p in programs for name in option_names(p.settings.compile)):
        yield "control", lack


def main(numbers):
    # Without a GPU it says no, and Dynamo would not know a kernel.
    torch.utils._triton.has_triton = lambda *_, **__: torch.utils._triton.has_triton_package()
    torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1))  # so that no fork imports it all
    counts = collections.Counter()
    for case in suite.load(suite.default_root()):
        if not numbers or str(case.declared.issue) in numbers:
            for state, reason in findings(case):
                counts[state] += 1
                print(f"{state:8}{case.id} {reason}".rstrip(), flush=True)
    print(torch.__version__, dict(counts))


if __name__ == "__main__":
    main(sys.argv[1:])
