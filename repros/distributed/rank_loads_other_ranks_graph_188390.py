"""A rank takes another rank's graph from the cache, and so computes with the wrong shard.

https://github.com/pytorch/pytorch/issues/188390

The graph holds the offset of the rank's shard, but a DTensor's part of AOTAutograd's key is the
same on every rank. The report was closed by adding the device to the key, which does not tell
ranks on the CPU apart.
"""

import os
import tempfile

import torch
import torch._functorch.config
import torch.distributed as dist
from torch.distributed.tensor import DTensor, Shard, init_device_mesh


def on_two_ranks(work):
    def main(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
        torch.save(work(rank), f"{folder}/{rank}")
        dist.barrier()

    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(main, nprocs=2, start_method="fork")
        return {f"rank {rank}": torch.load(f"{folder}/{rank}") for rank in (0, 1)}


def run(compile, *, cache=True):
    def work(rank):
        torch._functorch.config.enable_autograd_cache = cache
        mesh = init_device_mesh("cpu", (2,))
        sharded = DTensor.from_local(torch.zeros(2), mesh, [Shard(0)])
        replicated = DTensor.from_local(torch.arange(4.0), mesh)
        if rank == 1:
            dist.barrier()  # It finds the cache warm, as it would in a job's second run.
        total = compile(lambda x, y: x + y)(sharded, replicated)
        if rank == 0:
            dist.barrier()
        return total.to_local()

    return on_two_ranks(work)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
