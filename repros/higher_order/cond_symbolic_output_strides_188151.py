"""torch.cond rejects branches that make a tensor whose two sizes are dynamic ints.

https://github.com/pytorch/pytorch/issues/188151
"""

import torch


def run(compile, device="cpu"):
    def fill(flag, *shape):
        return torch.cond(
            flag,
            lambda: torch.ones(shape, device=device),
            lambda: torch.zeros(shape, device=device),
        )

    flag = torch.tensor(True, device=device)
    return compile(fill, backend="aot_eager", fullgraph=True, dynamic=True)(flag, 2, 3)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
