"""Under DDP, selective checkpointing ignores its policy, and recomputes what it was told to save.

https://github.com/pytorch/pytorch/issues/178765

When DDPOptimizer splits the graph, it overwrites the metadata of the checkpointed regions, where
the policy is kept.
"""

import functools
import os
import tempfile

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts


def on_two_ranks(work):
    def main(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
        torch.save(work(rank), f"{folder}/{rank}")
        dist.barrier()

    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(main, nprocs=2, start_method="fork")
        return {f"rank {rank}": torch.load(f"{folder}/{rank}") for rank in (0, 1)}


calls = []


@torch.library.custom_op("policy::costly", mutates_args=())
def costly(x: torch.Tensor) -> torch.Tensor:
    calls.append(1)
    return x.clone()


costly.register_fake(torch.empty_like)
save_it = functools.partial(create_selective_checkpoint_contexts, [torch.ops.policy.costly.default])


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(512, 512), nn.Linear(512, 512)

    def forward(self, x):
        x = checkpoint(lambda x: self.first(costly(x)), x, use_reentrant=False, context_fn=save_it)
        return self.second(x).sum()


def run(compile, *, split=True):
    def work(rank):
        torch.manual_seed(0)
        torch._dynamo.config.optimize_ddp = split
        model = nn.parallel.DistributedDataParallel(Model(), bucket_cap_mb=1)
        compile(model, backend="aot_eager")(torch.ones(1, 512)).backward()
        return len(calls)

    return on_two_ranks(work)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
