"""An IntEnum passed to a Triton kernel as a constexpr gives a SyntaxError in generated code.

https://github.com/pytorch/pytorch/pull/194629

Inductor writes the member's repr, `<Sign.MINUS: 1>`, into the module.
"""

import enum

import torch
import triton
import triton.language as tl


class Sign(enum.IntEnum):
    MINUS = 1


@triton.jit
def fill(out, SIGN: tl.constexpr):
    tl.store(out, -1.0 if SIGN == 1 else 1.0)


def run(compile, device="cuda", *, sign=Sign.MINUS):
    def launch(out):
        fill[(1,)](out, SIGN=sign)

    out = torch.zeros(1, device=device)
    compile(launch, fullgraph=True)(out)
    return out


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
