"""`addmm` with `beta=0` refuses a bias that does not broadcast, though eager on CUDA ignores it.

https://github.com/pytorch/pytorch/issues/183899
"""

import torch


def run(compile, device="cuda", *, bias_size=7):
    bias, x, weight = (torch.ones(shape, device=device) for shape in (bias_size, (3, 7), (7, 11)))
    return compile(lambda bias, x, weight: torch.addmm(bias, x, weight, beta=0))(bias, x, weight)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
