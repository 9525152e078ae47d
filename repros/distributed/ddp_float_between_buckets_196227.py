"""Under DDP, a float that changes between calls and is used in two buckets crashes the compiler.

https://github.com/pytorch/pytorch/issues/196227

DDPOptimizer splits the graph at the buckets, so that the float is an output of the first part, and
FakifiedOutWrapper takes every output for a node.
"""

import torch
import torch.distributed as dist
from torch import nn

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(512, 512), nn.Linear(512, 512)

    def forward(self, x, drop):
        for layer in self.first, self.second:
            x = x + layer(x) * x.new_empty(1).bernoulli_(1 - drop)
        return x


def run(compile, device="cpu", *, drops=(0.0, 1.0)):
    torch.manual_seed(0)
    model = compile(nn.parallel.DistributedDataParallel(Block().to(device), bucket_cap_mb=1))
    return [model(torch.ones(1, 512, device=device), drop) for drop in drops]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
