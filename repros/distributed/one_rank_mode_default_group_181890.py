"""With compile_on_one_rank, a collective on the default group cannot be traced.

https://github.com/pytorch/pytorch/issues/181890
"""

import torch
import torch.distributed as dist

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, one_rank=True):
    from torch.distributed import config  # New in 2.11.

    def total(x):
        x = x.clone()
        dist.all_reduce(x)
        return x

    with config.patch(compile_on_one_rank=one_rank):
        return compile(total, backend="eager", fullgraph=True)(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
