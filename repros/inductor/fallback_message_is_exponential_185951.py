"""The first use of a custom operator takes exponential time to compile in a deep graph.

https://github.com/pytorch/pytorch/pull/185951

Inductor formats the operator's arguments for a log message that nobody sees. That prints all that
they were computed from, once for each path.
"""

import time

import torch

library = torch.library.Library("relapse", "FRAGMENT")
for name in ("layer", "head"):
    library.define(f"{name}(Tensor x, Tensor residual) -> Tensor")
    library.impl(name, torch.add, "CPU")
    library.impl(name, lambda x, residual: torch.empty_like(x), "Meta")


def run(compile, *, last="head"):
    def model(x):
        for _ in range(11):
            x = torch.ops.relapse.layer(x, x)
        return getattr(torch.ops.relapse, last)(x, x)

    return compile(model)(torch.ones(2))


def seconds(last):
    started = time.process_time()
    run(torch.compile, last=last)
    return time.process_time() - started


if __name__ == "__main__":
    first = seconds("layer")  # which also imports
    assert seconds("head") < first
