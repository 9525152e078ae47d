"""`retain_graph=True` is refused once a backward pass has run without it.

https://github.com/pytorch/pytorch/pull/130580

The first backward pass is compiled to overwrite what was saved for it, and is never compiled
again. So training fails at the step where an adversarial loss sets in.
"""

import torch


def run(compile, *, retained_first=False):
    loss = compile(lambda x: (x @ x @ x).sum(), backend="aot_eager")
    x = torch.ones(2, 2, requires_grad=True)
    torch.autograd.grad(loss(x), x, retain_graph=retained_first)
    return torch.autograd.grad(loss(x), x, retain_graph=True)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
