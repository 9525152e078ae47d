"""In deterministic mode, empty_like leaves its memory as it was, where eager fills it with NaN.

https://github.com/pytorch/pytorch/issues/174386
"""

import torch


def run(compile, device="cpu", *, empty=True):
    torch.use_deterministic_algorithms(True)
    allocate = compile(lambda x: torch.empty_like(x) if empty else torch.full_like(x, torch.nan))
    return {"all_nan": bool(allocate(torch.ones(256, 256, device=device)).isnan().all())}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
