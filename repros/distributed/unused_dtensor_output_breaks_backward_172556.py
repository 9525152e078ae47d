"""Backward fails if one of two DTensor outputs takes no part in the loss.

https://github.com/pytorch/pytorch/issues/172556

Autograd fills in the missing gradient with plain zeros, where the backward graph expects a DTensor.
"""

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, init_device_mesh

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, detach=False):
    def heads(x):
        return x.sin(), x.cos().detach() if detach else x.cos()

    local = torch.ones(2, device=device, requires_grad=True)
    x = DTensor.from_local(local, init_device_mesh(device, (1,)))
    used, _ = compile(heads, backend="aot_eager")(x)
    used.to_local().sum().backward()
    return local.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
