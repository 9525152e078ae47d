"""arange between two 0-d tensors crashes when scalar outputs are captured.

https://github.com/pytorch/pytorch/issues/158058
"""

import torch


def run(compile, device="cpu", *, item=False):
    def span(bounds):
        start, end = bounds.tolist() if item else bounds
        return torch.arange(start, end, device=device)

    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        return compile(span, backend="eager")(torch.tensor([2, 4], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
