"""A synchronous dist.all_reduce returns a tensor, where eager returns None.

https://github.com/pytorch/pytorch/issues/174280

Dynamo rewrites it to a functional collective and a copy_, and hands back the result of the copy_.
Code that tests for a work handle then takes the wrong branch.
"""

import torch
import torch.distributed as dist

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, async_op=False):
    def is_pending(x):
        work = dist.all_reduce(x + 1, async_op=async_op)
        return work is not None

    return compile(is_pending, backend="eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
