"""Adding 3-d DTensors that require grad fails with dynamic shapes: a symbol has no proxy.

https://github.com/pytorch/pytorch/issues/159709
"""

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, init_device_mesh

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, requires_grad=True):
    local = torch.ones(2, 3, 2, device=device, requires_grad=requires_grad)
    x = DTensor.from_local(local, init_device_mesh(device, (1,)))
    return compile(lambda x: x + x, backend="aot_eager", dynamic=True)(x).to_local()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
