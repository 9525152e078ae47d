"""After detach_(), compiled code still sees `requires_grad` as true.

https://github.com/pytorch/pytorch/issues/176854
"""

import torch


def run(compile, device="cpu", *, inplace=True):
    def target(x):
        y = x * 2
        if inplace:
            y.detach_()
        else:
            y = y.detach()
        return y + 1 if y.requires_grad else y - 1

    return compile(target, backend="eager")(torch.ones(1, device=device, requires_grad=True))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
