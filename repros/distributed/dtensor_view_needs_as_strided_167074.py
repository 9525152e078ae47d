"""Returning a view of a DTensor input fails in as_strided.

https://github.com/pytorch/pytorch/issues/167074

AOTAutograd rebuilds a view of a subclass input with as_strided, which DTensor cannot shard.
"""

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, init_device_mesh

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, clone=False):
    def flatten(x):
        return x.view(4).clone() if clone else x.view(4)

    x = DTensor.from_local(torch.eye(2, device=device), init_device_mesh(device, (1,)))
    return compile(flatten, backend="aot_eager")(x).to_local()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
