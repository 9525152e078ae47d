"""The backward pass of cumprod is unrolled along the dimension, so it is slow to compile and run.

https://github.com/pytorch/pytorch/issues/136263

Tracing cannot look for zeros in the input, and so takes the formula that loops over each element.
"""

import time

import torch


def run(compile, *, scan="cumprod", calls=8):
    step = compile(lambda x: getattr(x, scan)(0).sum(), backend="aot_eager")
    x = torch.ones(24, requires_grad=True)
    return [torch.autograd.grad(step(x), x) for _ in range(calls)][-1]


def seconds(scan):
    started = time.process_time()
    run(torch.compile, scan=scan, calls=1)
    return time.process_time() - started


if __name__ == "__main__":
    seconds("sum")  # the first compile also imports
    assert seconds("cumprod") < 3 * seconds("cumsum")
