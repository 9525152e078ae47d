"""A custom op cannot be compiled if its fake kernel calls torch.func.vjp.

https://github.com/pytorch/pytorch/issues/172428
"""

import torch


@torch.library.custom_op("repro::pull_back", mutates_args=())
def pull_back(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch.ones_like(x) @ weight.t()


def by_vjp(x, weight):
    output, vjp = torch.func.vjp(lambda x: torch.mm(x, weight), x)
    return vjp(torch.ones_like(output))[0]


def run(compile, device="cpu", *, shape_only=False):
    pull_back.register_fake((lambda x, weight: torch.empty_like(x)) if shape_only else by_vjp)
    x = torch.ones(2, 2, device=device)
    return compile(lambda x, weight: pull_back(x, weight), backend="eager")(x, x + 1)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
