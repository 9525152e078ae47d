"""The result of a differentiable all-to-all cannot be updated in place once it is compiled."""

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)


def run(compile, *, inplace=True):
    def exchange(x):
        received = funcol.all_to_all_single_autograd(x, None, None, dist.group.WORLD)
        return received.add_(1) if inplace else received.add(1)

    return compile(exchange, backend="eager")(torch.ones(2, requires_grad=True)).tolist()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
