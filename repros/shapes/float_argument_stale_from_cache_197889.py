"""A float argument that feeds rms_norm's eps keeps its second value from the third call on.

https://github.com/pytorch/pytorch/issues/197889

The stale graph comes from the compile caches. With them off it passes.
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu"):
    normalize = compile(lambda x, scale: F.rms_norm(x * scale, (4,), eps=scale + 1))
    x = torch.arange(4.0, device=device)
    return {f"call {n}": normalize(x, n + 0.5) for n in (1, 2, 3)}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
