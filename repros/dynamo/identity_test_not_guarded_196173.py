"""A branch on `a is b` keeps its first answer after the objects change.

https://github.com/pytorch/pytorch/issues/196173

Dynamo folds the comparison to a constant, and guards only the types of its operands.
"""

import torch


class DoubleBuffer:
    def __init__(self, front, back):
        self.front, self.back, self.active = front, back, front


def run(compile, device="cpu", *, named=False):
    def step(x, buffers):
        return x + 1 if buffers.active is buffers.front else x - 1

    buffers = DoubleBuffer("front", "back") if named else DoubleBuffer(object(), object())
    step, x = compile(step, backend="eager"), torch.zeros(1, device=device)
    buffers.active = buffers.back
    step(x, buffers)
    buffers.active = buffers.front
    return step(x, buffers)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
