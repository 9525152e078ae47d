"""unsqueeze_ on the result of a no-op contiguous() crashes Dynamo.

https://github.com/pytorch/pytorch/issues/198100
"""

import torch


def run(compile, device="cpu", *, inplace=True):
    def grow(x):
        alias = x.contiguous()
        return alias.unsqueeze_(2) if inplace else alias.unsqueeze(2)

    return compile(grow, backend="eager")(torch.ones(2, 3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
