"""With dynamic shapes, two checkpointed calls of a module that holds a float crash Dynamo.

https://github.com/pytorch/pytorch/issues/193194

The float's proxy is made inside the first region, and the second cannot reach it.
"""

import torch
from torch.utils.checkpoint import checkpoint


def run(compile, device="cpu", *, dynamic=True):
    norm = torch.nn.RMSNorm(2, eps=1e-6, device=device)

    def twice(x):
        x = checkpoint(norm, x, use_reentrant=False)
        return checkpoint(norm, x, use_reentrant=False)

    return compile(twice, backend="eager", dynamic=dynamic)(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
