"""`2.0 ** x` is 0 where the result is a subnormal float32.

https://github.com/pytorch/pytorch/issues/125557
"""

import torch


def run(compile, device="cuda", *, exponent=-127.0):
    x = torch.tensor([exponent], device=device)
    return compile(lambda x: 2.0**x)(x).log2()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
