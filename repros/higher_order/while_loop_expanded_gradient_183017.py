"""The backward of a while_loop rejects the gradient of a plain sum.

https://github.com/pytorch/pytorch/issues/183017

That gradient is expanded, with strides of zero, and the loop's body returns a dense one.
"""

import torch


def run(compile, device="cpu", *, square=False):
    def loss(x):
        carried = torch.tensor(0, device=device), x
        _, y = torch.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y / 2), carried)
        return (y * y if square else y).sum()

    x = torch.ones(2, 3, device=device, requires_grad=True)
    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        return torch.autograd.grad(compile(loss, fullgraph=True)(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
