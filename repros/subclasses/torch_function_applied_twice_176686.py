"""A subclass's __torch_function__ is applied twice.

https://github.com/pytorch/pytorch/issues/176686

Dynamo inlines it, and the graph then runs on the subclass with its dispatch still on.
"""

import torch


class Biased(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        result = super().__torch_function__(func, types, args, kwargs)
        return result + 1 if func is torch.neg else result


def run(compile, device="cpu", *, inside=False):
    def negate(x):
        return torch.neg(x.as_subclass(Biased) if inside else x)

    x = torch.zeros(1, device=device)
    return compile(negate, backend="eager")(x if inside else x.as_subclass(Biased)).item()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
