"""A tensor literal inside a branch of torch.cond reaches the kernel as something else.

https://github.com/pytorch/pytorch/issues/185482
"""

import torch


def run(compile, device="cpu", *, in_cond=True):
    def scatter(x):
        index = torch.tensor([[0, 2, 2], [1, 1, 0], [2, 0, 1], [0, 0, 1]], device=device)
        return x[:, ::2].scatter_add(1, index, torch.ones(4, 3, device=device))

    def choose(flag, x):
        return torch.cond(flag, scatter, lambda x: x[:, ::2] + 1, (x,)) if in_cond else scatter(x)

    return compile(choose)(torch.tensor(True, device=device), torch.ones(4, 6, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
