"""A NamedTuple passed to a Triton kernel as a constexpr gives a NameError in generated code.

https://github.com/pytorch/pytorch/issues/192288

Inductor writes the tuple's repr into a module that does not define its class.
"""

from typing import NamedTuple

import torch
import triton
import triton.language as tl


class Pair(NamedTuple):
    first: int
    second: int


@triton.jit
def add_up(out, PAIR: tl.constexpr):
    tl.store(out, PAIR[0] + PAIR[1])


def run(compile, device="cuda", *, named=True):
    def launch(out):
        add_up[(1,)](out, PAIR=Pair(2, 3) if named else (2, 3))

    out = torch.zeros(1, device=device)
    compile(launch, fullgraph=True)(out)
    return out


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
