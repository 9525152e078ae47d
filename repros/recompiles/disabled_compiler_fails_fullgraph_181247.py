"""Turning the compiler off, as TORCH_COMPILE_DISABLE=1 does, makes fullgraph=True raise.

https://github.com/pytorch/pytorch/issues/181247
"""

import torch


def run(compile, device="cpu", *, disable=True):
    double = compile(lambda x: x * 2, backend="eager", fullgraph=True)
    with torch._dynamo.config.patch(disable=disable):
        return double(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
