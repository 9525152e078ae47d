"""Under DDP, the backward pass overwrites the model's input.

https://github.com/pytorch/pytorch/pull/160745

DDPOptimizer splits the graph at the buckets. Each part's backward is then compiled with the last
part's list of the saved tensors whose memory it may reuse.
"""

import os
import tempfile

import torch
import torch._functorch.config
import torch.distributed as dist
from torch import nn


def on_two_ranks(work):
    def main(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
        torch.save(work(rank), f"{folder}/{rank}")
        dist.barrier()

    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(main, nprocs=2, start_method="fork")
        return {f"rank {rank}": torch.load(f"{folder}/{rank}") for rank in (0, 1)}


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale, self.weight = nn.Parameter(torch.eye(512)), nn.Parameter(torch.eye(512))

    def forward(self, x):
        return ((self.scale * x).sin() @ self.weight).square()


def run(compile, *, donate=True):
    def work(rank):
        torch._functorch.config.donated_buffer = donate
        model = nn.parallel.DistributedDataParallel(Model(), bucket_cap_mb=1)
        x = torch.full((512, 512), rank + 1.0)
        compile(model)(x).sum().backward()
        return x[0, 0].item()

    return on_two_ranks(work)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
