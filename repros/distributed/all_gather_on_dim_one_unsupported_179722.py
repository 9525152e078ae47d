"""all_gather_tensor cannot be traced along any dimension but the first.

https://github.com/pytorch/pytorch/issues/179722

It calls _maybe_view_chunk_cat, which Dynamo is told to skip.
"""

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, dim=1):
    def gather(x):
        return funcol.all_gather_tensor(x, dim, dist.group.WORLD) + 1

    return compile(gather, backend="eager", fullgraph=True)(torch.ones(1, 2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
