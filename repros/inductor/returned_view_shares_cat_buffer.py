"""A returned view of an operand of `cat` shares memory with the returned concatenation.

Inductor computes the operand straight into the buffer of `cat`. It keeps the operand apart if that
is returned itself, and not if a view of it is.
"""

import torch


def run(compile, *, flattened=True):
    def extended(x):
        square = x @ x
        return torch.cat([square, x]), square.flatten() if flattened else square

    whole, square = compile(extended)(torch.ones(2, 2))
    whole.zero_()
    return square


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
