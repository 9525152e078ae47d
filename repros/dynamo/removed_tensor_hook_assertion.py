"""Removing a hook from an intermediate tensor trips an assertion in Dynamo."""

import torch


def run(compile, device="cpu", *, remove=True):
    def loss(x):
        hidden = x * 2
        handle = hidden.register_hook(lambda gradient: gradient * 10)
        if remove:
            handle.remove()
        return hidden.sum()

    x = torch.ones(1, requires_grad=True, device=device)
    return torch.autograd.grad(compile(loss, backend="eager")(x), x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
