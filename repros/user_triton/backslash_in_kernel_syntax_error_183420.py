"""A Triton kernel with an escaped newline in a string gives a SyntaxError in generated code.

https://github.com/pytorch/pytorch/issues/183420

Inductor puts the kernel's source in a string literal without escaping its backslashes.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def two_lines(x):
    asm: tl.constexpr = "add.s32 $0, $1, 1;\n add.s32 $0, $0, 1;"
    tl.store(x, tl.inline_asm_elementwise(asm, "=r,r", [tl.load(x)], tl.int32, True, 1))


@triton.jit
def one_line(x):
    asm: tl.constexpr = "add.s32 $0, $1, 1; add.s32 $0, $0, 1;"
    tl.store(x, tl.inline_asm_elementwise(asm, "=r,r", [tl.load(x)], tl.int32, True, 1))


def run(compile, device="cuda", *, newline=True):
    kernel = two_lines if newline else one_line
    x = torch.zeros(1, device=device, dtype=torch.int32)
    compile(lambda x: kernel[(1,)](x), fullgraph=True)(x)
    return x


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
