"""An optimizer's step cannot be compiled for a weight that FSDP2 has sharded unevenly.

https://github.com/pytorch/pytorch/issues/176667

The short shard is a view of a padded matrix, and its gradient is a view of a flat buffer. Dynamo
makes the gradient fake with what it knows of the weight's dimensions. Only rank 1 fails.
"""

import os
import tempfile

import torch
import torch.distributed as dist
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import init_device_mesh


def on_two_ranks(work):
    def main(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
        torch.save(work(rank), f"{folder}/{rank}")
        dist.barrier()

    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(main, nprocs=2, start_method="fork")
        return {f"rank {rank}": torch.load(f"{folder}/{rank}") for rank in (0, 1)}


def run(compile, *, rows=3, clone_gradient=False):
    def work(rank):
        model = torch.nn.Linear(2, rows, bias=False, device="meta")
        fully_shard(model, mesh=init_device_mesh("cpu", (2,)))
        torch.nn.init.ones_(model.to_empty(device="cpu").weight)
        model(torch.full((2,), rank + 1.0)).sum().backward()
        if clone_gradient:
            model.weight.grad = model.weight.grad.clone()
        compile(torch.optim.SGD(model.parameters(), lr=1).step, backend="eager")()
        return model.weight.full_tensor().tolist()

    return on_two_ranks(work)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
