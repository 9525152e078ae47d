"""A function cannot return a lookup in an embedding that is sharded by rows.

https://github.com/pytorch/pytorch/issues/159843

The placement of the result holds a mask of the rows that this rank lacks. AOTAutograd does not
know of that tensor, which outlives the trace that made it.
"""

import os
import tempfile

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor, Replicate, Shard, distribute_tensor, init_device_mesh


def on_two_ranks(work):
    def main(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
        torch.save(work(rank), f"{folder}/{rank}")
        dist.barrier()

    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(main, nprocs=2, start_method="fork")
        return {f"rank {rank}": torch.load(f"{folder}/{rank}") for rank in (0, 1)}


def run(compile, *, reduce_inside=False):
    def look_up(tokens, table):
        rows = torch.nn.functional.embedding(tokens, table)
        return rows.redistribute(placements=[Replicate()]) if reduce_inside else rows

    def work(rank):
        mesh = init_device_mesh("cpu", (2,))
        table = distribute_tensor(torch.arange(8.0).view(4, 2), mesh, [Shard(0)]).requires_grad_()
        tokens = DTensor.from_local(torch.tensor([0, 3]), mesh)
        return compile(look_up, backend="aot_eager")(tokens, table).full_tensor().tolist()

    return on_two_ranks(work)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
