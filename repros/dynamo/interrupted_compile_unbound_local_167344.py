"""An exit or an interrupt during compilation turns into an UnboundLocalError.

https://github.com/pytorch/pytorch/issues/167344

The clean-up reads a variable that is set only on success, or for a subclass of Exception.
"""

from contextlib import suppress

import torch


def run(compile, *, exits=True):
    @torch.compiler.assume_constant_result  # so that it runs while Dynamo traces
    def read_scale():
        if exits:
            raise SystemExit
        return 2

    x = torch.ones(2)
    with suppress(SystemExit):
        compile(lambda x: x * read_scale(), backend="eager")(x)
    return compile(torch.sin, backend="eager")(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
