"""Made-up programs. A back end with a planted fault stands in for a bug, so any torch will do."""

import textwrap
from dataclasses import replace

from relapse.workflows.shared import targets

PLANTED = """
import os, sys, threading, torch

def faulty(change):
    def backend(graph, _):
        return lambda *inputs: [change(graph(*inputs)[0], *inputs)]
    return backend

def scaling(factor):
    def backend(graph, _):
        return lambda *inputs: [out * factor for out in graph(*inputs)]
    return backend

def spoiling(name, change):
    def backend(graph, _):
        for node in list(graph.graph.nodes):
            if name == getattr(node.target, "__name__", node.target):
                with graph.graph.inserting_after(node):
                    spoiled = graph.graph.call_function(change, (node,))
                node.replace_all_uses_with(spoiled, lambda user: user is not spoiled)
        graph.recompile()
        return graph
    return backend

def steeper(y):
    return y + 0.05 * (y - y.detach())

def crashing(graph, _):
    raise KeyError(f"lost {graph!r:.5} at 0x{id(graph):x}")
"""

# A fault that a setting plants is one that a saved slice has too.
BIG_WITH_A_WRONG_RELU = """
import torch, torch._inductor.config
torch._inductor.config.cpp.inject_relu_bug_TESTING_ONLY = "accuracy"

def big(x):
    for _ in range(20):
        x = x * 0.9 + 0.1
    return x.relu() * 2

torch.compile(big)(torch.randn(16))
"""


def forked(target):
    return replace(target.programs[0], isolation="fork")


def script(folder, source, name="script.py"):
    (folder / name).write_text(textwrap.dedent(source))
    return forked(targets.resolve(str(folder / name)))
