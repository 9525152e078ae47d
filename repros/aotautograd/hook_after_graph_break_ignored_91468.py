"""A hook on an intermediate tensor that a graph returns has no effect on the gradient.

https://github.com/pytorch/pytorch/issues/91468

The graph is one autograd node, so no gradient flows from one of its outputs to another.
"""

import torch


def run(compile, device="cpu", *, split=False):
    def forward(x):
        hidden = x * 2
        if split:
            torch._dynamo.graph_break()
        return hidden, hidden * 3

    x = torch.ones(1, device=device, requires_grad=True)
    hidden, output = compile(forward, backend="aot_eager")(x)
    hidden.register_hook(lambda grad: grad if grad is None else -grad)
    return torch.autograd.grad(output, x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
