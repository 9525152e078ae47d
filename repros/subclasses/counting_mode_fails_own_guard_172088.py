"""A TorchFunctionMode that counts its calls fails the guard that was just made for it.

https://github.com/pytorch/pytorch/issues/172088

The mode is active while guards are built and checked, so their reads of the tensor change its
count.
"""

import torch


class Counter(torch.overrides.TorchFunctionMode):
    def __init__(self, only):
        self.only, self.calls = only, 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if self.only is None or func is self.only:
            self.calls += 1
        return func(*args, **(kwargs or {}))


def run(compile, device="cpu", *, only_sin=False):
    x = torch.ones(2, device=device)
    sine = compile(lambda x: torch.sin(x), backend="eager")
    with Counter(torch.sin if only_sin else None):
        return sine(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
