"""index_select keeps the layout of a permuted input, where eager's result is contiguous.

https://github.com/pytorch/pytorch/issues/168381
"""

import torch


def run(compile, device="cpu", *, contiguous=False):
    x = torch.arange(24.0, device=device).view(2, 3, 4).permute(1, 2, 0)
    select = compile(lambda x, index: x.index_select(0, index))
    return select(x.contiguous() if contiguous else x, torch.arange(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn), check_stride=True)
