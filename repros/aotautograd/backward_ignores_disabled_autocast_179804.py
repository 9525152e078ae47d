"""A product that opts out of autocast still has its gradient computed in half precision.

https://github.com/pytorch/pytorch/issues/179804

The backward graph is traced under the autocast that surrounds the compiled call.
"""

import torch


def run(compile, device="cpu", *, autocast=True):
    def project(x, weight):
        with torch.autocast(device, enabled=False):
            return x @ weight

    x = torch.full((1, 1), 1e5, device=device)  # too large for float16
    weight = torch.ones(1, 1, device=device, requires_grad=True)
    with torch.autocast(device, dtype=torch.float16, enabled=autocast):
        output = compile(project, backend="aot_eager")(x, weight)
    return torch.autograd.grad(output, weight)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
