"""new_tensor cannot take a data-dependent size, although torch.tensor can.

https://github.com/pytorch/pytorch/issues/176067
"""

import torch


def run(compile, device="cpu", *, method=True):
    def count(x):
        n = x.nonzero().size(0)
        return x.new_tensor([n]) if method else torch.tensor([n], device=device)

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        return compile(count, backend="eager", fullgraph=True)(torch.tensor([1, 0], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
