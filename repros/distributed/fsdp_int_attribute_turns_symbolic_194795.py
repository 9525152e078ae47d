"""Under FSDP2 and dynamic=True, a module's int attribute becomes a symbol, which hinders fusion.

https://github.com/pytorch/pytorch/pull/194795

The attributes of any other module are constants. Those of a sharded one have a source of another
kind, which the rule for modules does not recognize.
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


class Heads(torch.nn.Linear):
    def __init__(self):
        super().__init__(4, 4)
        self.heads = 2

    def forward(self, x):
        return super().forward(x).unflatten(-1, (self.heads, -1))


def run(compile, *, skip_fsdp_guards=True):
    def work(rank):
        def backend(graph, _):
            inputs = graph.graph.find_nodes(op="placeholder")
            symbols.extend(node for node in inputs if "heads" in node.name)
            return graph

        torch.manual_seed(0)
        torch._dynamo.config.skip_fsdp_guards = skip_fsdp_guards
        model, symbols = fully_shard(Heads(), mesh=init_device_mesh("cpu", (2,))), []
        output = compile(model, backend=backend, dynamic=True)(torch.ones(3, 4))
        return {"output": output.tolist(), "symbols": len(symbols)}

    return on_two_ranks(work)["rank 0"]


if __name__ == "__main__":
    assert run(torch.compile)["symbols"] == 0
