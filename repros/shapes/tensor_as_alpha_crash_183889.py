"""A 0-d tensor as the `alpha` of add crashes the trace.

https://github.com/pytorch/pytorch/issues/183889
"""

import torch


def run(compile, device="cpu", *, as_alpha=True):
    def add_scaled(x, scale):
        scale = scale + 4
        return x.add(x, alpha=scale) if as_alpha else x.add(x * scale)

    x, scale = torch.ones(3, device=device), torch.tensor(6.0, device=device)
    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        return compile(add_scaled, backend="eager")(x, scale)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
