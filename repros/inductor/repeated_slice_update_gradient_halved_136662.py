"""Adding to a slice twice gives the gradient of adding to it once.

https://github.com/pytorch/pytorch/issues/136662
"""

import torch


def run(compile, device="cpu", *, times=2):
    def loss(x):
        total = torch.zeros_like(x)
        for _ in range(times):
            total[:, 0] += x[:, 2].abs()
        return total.sum()

    return compile(torch.func.grad(loss))(torch.ones(2, 3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
