"""Inductor fails on a mutating custom op that has a float8_e8m0fnu argument.

https://github.com/pytorch/pytorch/issues/189522

The pass that removes auto_functionalized_v2 skips every node with an input of that type. The report
meets it through nested_compile_region, which is wrapped in the same way.
"""

import torch


@torch.library.custom_op("repro::store", mutates_args=("cache",))
def store(cache: torch.Tensor, scale: torch.Tensor) -> None:
    cache.copy_(scale.float())


def run(compile, device="cpu", *, dtype=torch.float8_e8m0fnu):
    cache = torch.zeros(2, device=device)
    compile(lambda cache, scale: store(cache, scale))(cache, torch.ones(2).to(dtype).to(device))
    return cache


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
