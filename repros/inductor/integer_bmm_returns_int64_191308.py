"""bmm of int8 tensors returns int64 when one of them is a vector.

https://github.com/pytorch/pytorch/issues/191308

On the CPU it is lowered to a product and a sum, and the sum's dtype is not cast back.
"""

import torch


def run(compile, *, rows=1):
    a, b = torch.ones(1, rows, 2, dtype=torch.int8), torch.ones(1, 2, 2, dtype=torch.int8)
    return compile(lambda a, b: torch.bmm(a, b))(a, b)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
