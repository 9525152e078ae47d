"""Returning a view that was taken under no_grad fails while the backward is traced.

https://github.com/pytorch/pytorch/issues/173926
"""

import torch


def run(compile, device="cpu", *, detach=False):
    def loss_and_activations(x):
        hidden = x * 2
        with torch.no_grad():
            flat = hidden.view(-1)
        return hidden.sum(), flat.detach() if detach else flat

    x = torch.ones(2, 2, device=device, requires_grad=True)
    return compile(loss_and_activations, backend="aot_eager")(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
