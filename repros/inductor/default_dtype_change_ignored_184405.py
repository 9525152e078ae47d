"""After set_default_dtype, a compiled factory still returns the old dtype.

https://github.com/pytorch/pytorch/issues/184405

Dynamo recompiles, but the compile caches answer with the old graph. With them off it passes.
"""

import torch


def run(compile, device="cpu", *, explicit=False):
    def ones():
        return torch.ones(2, dtype=torch.get_default_dtype() if explicit else None, device=device)

    ones = compile(ones)
    for dtype in (torch.float32, torch.float64):
        torch.set_default_dtype(dtype)
        output = ones()
    return output


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
