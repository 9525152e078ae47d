"""all_gather_into_tensor rejects an output that stacks the ranks along a new dimension.

https://github.com/pytorch/pytorch/issues/138795
"""

import torch
import torch.distributed as dist
from torch.testing._internal.distributed.fake_pg import FakeStore

dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=2)


def run(compile, device="cpu", *, shape=(2, 3)):
    def gather(x):
        gathered = x.new_empty(shape)
        dist.all_gather_into_tensor(gathered, x)
        return gathered.shape  # a fake group moves no data

    return compile(gather, backend="eager")(torch.ones(3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
