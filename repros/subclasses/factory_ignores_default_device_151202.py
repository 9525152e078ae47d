"""torch.randn ignores the default device.

https://github.com/pytorch/pytorch/issues/151202

The default device is a torch function mode, and Dynamo does not count randn among the functions
that a mode can override.
"""

import torch


def run(compile, *, explicit=False):
    def noise():
        return torch.randn(2, device="meta") if explicit else torch.randn(2)

    with torch.device("meta"):
        return compile(noise, backend="aot_eager")().device.type


if __name__ == "__main__":
    assert run(torch.compile) == "meta"
