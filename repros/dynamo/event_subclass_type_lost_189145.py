"""`type()` of an instance of a subclass of torch.Event gives the base class.

https://github.com/pytorch/pytorch/pull/189145
"""

import torch


class Marker(torch.Event):
    pass


class Plain:
    pass


def run(compile, device="cpu", *, is_event=True):
    kind = Marker if is_event else Plain
    event = kind()

    def check(x):
        y = x * 2
        return y + 1 if type(event) is kind else y - 1

    step = compile(check, backend="eager")
    return step(torch.zeros((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
