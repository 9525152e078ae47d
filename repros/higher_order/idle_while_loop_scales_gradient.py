"""A while_loop that makes no iteration gets the gradient of one iteration.

The operator's own backward is at fault, so the reference is a plain formula.
"""

import torch


def run(compile, device="cpu", *, steps=0, formula=False):
    def loop(x, limit):
        start = torch.zeros_like(limit)
        return torch.while_loop(lambda i, y: i < limit, lambda i, y: (i + 1, y * 3), (start, x))[1]

    implementation = (lambda x, limit: x * 3**limit) if formula else loop
    step = compile(lambda x, limit: implementation(x, limit), backend="aot_eager", fullgraph=True)
    x = torch.ones(2, device=device, requires_grad=True)
    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        return torch.autograd.grad(step(x, torch.tensor(steps, device=device)).sum(), x)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn, formula=True))
