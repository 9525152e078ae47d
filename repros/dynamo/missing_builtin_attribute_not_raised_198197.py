"""getattr of a name that a builtin type lacks raises nothing, so the `except` branch is skipped.

https://github.com/pytorch/pytorch/issues/198197
"""

import torch


class Plain:
    pass


def run(compile, device="cpu", *, builtin=True):
    kind = int if builtin else Plain

    def probe(x):
        try:
            _ = kind.shape
        except AttributeError:
            return x - 1
        return x + 1

    return compile(probe, backend="eager")(torch.zeros(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
