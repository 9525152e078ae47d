"""torch.accelerator.device_index cannot be traced, even where it has nothing to do.

https://github.com/pytorch/pytorch/issues/181540

The layers of flash-linear-attention enter it around each kernel. From 2.13 Dynamo traces it, but
fails where the index is None, as it is on a CPU.
"""

from contextlib import nullcontext

import torch


def run(compile, *, guarded=True):
    def double(x):
        with torch.accelerator.device_index(x.device.index) if guarded else nullcontext():
            return x * 2

    return compile(double, backend="eager", fullgraph=True)(torch.ones(2))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
