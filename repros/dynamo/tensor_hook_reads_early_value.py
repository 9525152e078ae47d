"""A hook on an intermediate tensor reads Python state as it was when the hook was registered.

Eager runs the hook in the backward pass, and so sees what the rest of the forward pass wrote.
"""

import torch


def run(compile, device="cpu", *, written_later=True):
    def loss(x):
        state = {"scale": 1 if written_later else 3}
        hidden = x * 2
        hidden.register_hook(lambda gradient: gradient * state["scale"])
        state["scale"] = 3
        return hidden + 1

    x = torch.ones((), device=device, requires_grad=True)
    return torch.autograd.grad(compile(loss, backend="aot_eager")(x), x)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
