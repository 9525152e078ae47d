"""A tensor literal inside a branch of torch.cond reaches the kernel as something else.

https://github.com/pytorch/pytorch/issues/185482

The constant is registered with the branch's graph, and only the root graph's are loaded.
"""

import torch


def run(compile, device="cpu", *, in_branch=True):
    def literal():
        return torch.tensor([[0, 2, 2], [1, 1, 0], [2, 0, 1], [0, 0, 1]], device=device)

    def choose(flag, x, made_outside):
        def scatter(x):
            index = literal() if in_branch else made_outside
            return x[:, ::2].scatter_add(1, index, torch.ones(4, 3, device=device))

        return torch.cond(flag, scatter, lambda x: x[:, ::2] + 1, (x,))

    flag, x = torch.tensor(True, device=device), torch.ones(4, 6, device=device)
    return compile(choose)(flag, x, literal())


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
