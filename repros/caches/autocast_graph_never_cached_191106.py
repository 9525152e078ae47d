"""A graph that enters autocast is never kept in AOTAutograd's cache.

https://github.com/pytorch/pytorch/issues/191106

The call that enters the region is not on the list of functions that are safe to cache.
"""

from contextlib import nullcontext

import torch
from torch._dynamo.utils import counters


def run(compile, device="cpu", *, inside=True):
    def square(x):
        with torch.autocast(device) if inside else nullcontext():
            return x @ x

    for _ in ("cold", "warm"):
        torch.compiler.reset()
        with nullcontext() if inside else torch.autocast(device):
            output = compile(square)(torch.eye(2, device=device))
    return {"output": output, "hits": counters["aot_autograd"]["autograd_cache_hit"]}


if __name__ == "__main__":
    run(torch.compile)
    assert not counters["aot_autograd"]["autograd_cache_bypass"]
