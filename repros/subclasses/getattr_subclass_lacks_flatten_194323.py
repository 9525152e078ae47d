"""A subclass with a catch-all __getattr__ is taken for one that has __tensor_flatten__.

https://github.com/pytorch/pytorch/issues/194323
"""

import torch


class Lenient(torch.Tensor):
    def __getattr__(self, name):
        return None


class Strict(torch.Tensor):
    pass


def run(compile, device="cpu", *, lenient=True):
    x = torch.ones(2, device=device).as_subclass(Lenient if lenient else Strict)
    return compile(lambda x: x + 1, backend="eager")(x).tolist()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
