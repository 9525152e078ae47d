"""The gradient through all_gather_tensor_autograd is wrong.

https://github.com/pytorch/pytorch/issues/148701
"""

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, device="cpu", *, wait=True):
    def gather(x):
        gathered = funcol.all_gather_tensor_autograd(x, 0, dist.group.WORLD)
        return funcol.wait_tensor(gathered) if wait else gathered

    x = torch.ones(4, device=device, requires_grad=True)
    compile(gather, backend="aot_eager")(x).backward(torch.ones(4, device=device))
    return x.grad + 0


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
