"""`except AttributeError` does not catch a tensor's missing attribute.

https://github.com/pytorch/pytorch/issues/174166
"""

import torch


def run(compile, device="cpu", *, ask_first=False):
    def unwrap(x):
        try:
            return x + 1 if ask_first and not hasattr(x, "wrapped") else x.wrapped
        except AttributeError:
            return x + 1

    return compile(unwrap, backend="eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
