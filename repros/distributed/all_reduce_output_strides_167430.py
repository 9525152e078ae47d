"""A functional all_reduce of a transposed tensor has other strides than eager's contiguous ones.

https://github.com/pytorch/pytorch/issues/167430
"""

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, contiguous=False):
    def reduce(x):
        x = x.t().contiguous() if contiguous else x.t()
        return funcol.wait_tensor(funcol.all_reduce(x, "sum", dist.group.WORLD))

    return compile(reduce)(torch.ones(2, 3, device=device))


if __name__ == "__main__":
    assert run(torch.compile).is_contiguous()
