"""copy_ into a new tensor of a subclass generates code that uses an undefined name.

https://github.com/pytorch/pytorch/issues/193933
"""

import torch


class Tagged(torch.Tensor):
    pass


def run(compile, device="cpu", *, clone=False):
    def duplicate(x):
        if clone:
            return x.clone()
        copy = torch.empty_like(x)
        copy.copy_(x)
        return copy

    return compile(duplicate, backend="eager")(torch.ones(2, device=device).as_subclass(Tagged))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
