"""A graph that returns a view of a dynamic input cannot be saved in AOTAutograd's cache.

https://github.com/pytorch/pytorch/issues/174299

The record of how to replay the view holds symbolic sizes, which cannot be pickled. vLLM makes the
cache strict, and so gets an error where others get a cold compile.
"""

import torch


def run(compile, *, dynamic=True):
    def flatten(x):
        return x.view(x.shape[0] * x.shape[1])

    with torch._functorch.config.patch(strict_autograd_cache=True):
        return compile(flatten, dynamic=dynamic)(torch.ones(2, 3))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
