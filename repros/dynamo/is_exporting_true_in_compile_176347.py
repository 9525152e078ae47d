"""torch.compiler.is_exporting() is true inside torch.compile, so the wrong branch is taken.

https://github.com/pytorch/pytorch/issues/176347

Dynamo replaces the call with the constant True.
"""

import torch


def run(compile, *, asked_inside=True):
    exporting = torch.compiler.is_exporting()

    def step(x):
        if torch.compiler.is_exporting() if asked_inside else exporting:
            return x - 1
        return x + 1

    return compile(step, backend="eager")(torch.ones(1))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
