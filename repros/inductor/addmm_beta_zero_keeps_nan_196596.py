"""addmm with beta=0 lets through the NaN of an input that it should ignore.

https://github.com/pytorch/pytorch/issues/196596

On the CPU, small products are decomposed to `alpha * product + beta * input`.
"""

import torch


def run(compile, *, rows=1):
    def product(ignored, a, b):
        return torch.addmm(ignored, a, b, beta=0)

    return compile(product)(torch.full((4,), torch.nan), torch.ones(rows, 4), torch.ones(4, 4))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
