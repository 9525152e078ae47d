"""Mutating an as_strided view that reaches past the input, into its base, fails or goes wrong.

https://github.com/pytorch/pytorch/issues/140171
"""

import torch


def run(compile, device="cpu", *, offset=2):
    def increment(head):
        return head.as_strided((4,), (1,), offset).add_(1)

    base = torch.arange(8, device=device)
    return {"output": compile(increment, backend="aot_eager")(base[:4]), "base": base}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
