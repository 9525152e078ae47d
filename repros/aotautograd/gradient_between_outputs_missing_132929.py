"""The gradient of one output with respect to another is None.

https://github.com/pytorch/pytorch/issues/132929

The graph is one autograd node, which differentiates its outputs only by its inputs.
"""

import torch


def run(compile, device="cpu", *, split=False):
    def autoencode(x):
        latent = x * 2
        if split:
            torch._dynamo.graph_break()
        return latent, latent * 3

    x = torch.ones(1, device=device, requires_grad=True)
    latent, decoded = compile(autoencode, backend="aot_eager")(x)
    return torch.autograd.grad(decoded, latent, allow_unused=True)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
