"""all_to_all_single_autograd trips an internal assertion under dynamic shapes.

https://github.com/pytorch/pytorch/issues/157479
"""

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, dynamic=True):
    def exchange(x):
        return funcol.all_to_all_single_autograd(x, None, None, dist.group.WORLD) + 1

    return compile(exchange, backend="eager", dynamic=dynamic)(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
