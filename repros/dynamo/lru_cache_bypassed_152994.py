"""A function under lru_cache runs again on every call, so its cached value is ignored.

https://github.com/pytorch/pytorch/issues/152994

Dynamo traces the wrapped function, which is unsound when it reads state that has since changed.
"""

import functools

import torch


def run(compile, device="cpu", *, change=True):
    config = {"scale": 2}

    @functools.lru_cache
    def initial_scale():
        return config["scale"]

    initial_scale()
    if change:
        config["scale"] = 3
    return compile(lambda x: x * initial_scale(), backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
