"""round(size, -1) leaves a dynamic size as it is.

https://github.com/pytorch/pytorch/issues/198064

SymInt.__round__ returns the number itself, whatever the digits.
"""

import torch


def run(compile, device="cpu"):
    scale = compile(lambda x: x * round(len(x), -1), backend="eager", dynamic=True)
    return scale(torch.ones(13, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
