"""`nonstrict_trace` of a bound method drops `self`.

https://github.com/pytorch/pytorch/pull/193593

Dynamo takes a method for a kind of function, and so calls the function that lies under it.
"""

import torch


class Shift:
    def apply(self, x):
        return x + 1


def run(compile, *, nonstrict=True):
    shift = Shift()

    def step(x):
        return (torch._dynamo.nonstrict_trace(shift.apply) if nonstrict else shift.apply)(x)

    return compile(step, backend="eager")(torch.ones(2))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
