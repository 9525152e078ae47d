"""A global that takes a builtin's name after the first call goes unnoticed, and the builtin runs.

https://github.com/pytorch/pytorch/issues/118156

No guard records that the module had no such global.
"""

import torch


def run(compile, device="cpu", *, late=True):
    names = {} if late else {"abs": torch.neg}
    magnitude = compile(eval("lambda x: abs(x)", names), backend="eager")
    magnitude(torch.ones(1, device=device))
    names["abs"] = torch.neg
    return magnitude(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
