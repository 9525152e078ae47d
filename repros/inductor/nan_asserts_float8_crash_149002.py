"""The option `nan_asserts` raises on any float8 input.

https://github.com/pytorch/pytorch/issues/149002

The check calls `isinf`, which float8 lacks.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.float8_e4m3fn):
    x = torch.ones(4, device=device).to(dtype)
    return compile(lambda x: x.float() + 1, options={"nan_asserts": True})(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
