"""A batch of Hessians, vmap(hessian(f)), cannot be traced.

https://github.com/pytorch/pytorch/issues/183015

It needs forward mode on the outside: hessian is jacfwd of jacrev.
"""

import torch
from torch.func import jacfwd, jacrev, vmap


def run(compile, device="cpu", *, forward=True):
    hessian = (jacfwd if forward else jacrev)(jacrev(lambda x: x.sin().sum()))
    return compile(vmap(hessian), backend="eager", fullgraph=True)(
        torch.arange(6.0, device=device).view(2, 3)
    )


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
