"""A custom op rejects a 0-d tensor for an int argument, which eager accepts.

https://github.com/pytorch/pytorch/issues/129877
"""

import torch


@torch.library.custom_op("repro::scale", mutates_args=())
def scale(x: torch.Tensor, factor: int) -> torch.Tensor:
    return x * factor


scale.register_fake(lambda x, factor: torch.empty_like(x))


def run(compile, device="cpu", *, item=False):
    def scale_by_largest(x):
        return scale(x, x.max().item() if item else x.max())

    return compile(scale_by_largest, backend="eager")(torch.arange(3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
