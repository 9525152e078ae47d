"""cat along a negative dimension fails on an empty 1-d tensor and an empty 4-d one.

https://github.com/pytorch/pytorch/issues/185535

Eager skips empty 1-d inputs, with which transformers starts its key-value cache. The lowering
checks `dim` against the first input.
"""

import torch


def run(compile, device="cpu", *, tokens=0):
    def append(cache, keys):
        return torch.cat([cache, keys], dim=-2)

    cache, keys = torch.empty(0, device=device), torch.ones(1, 2, tokens, 3, device=device)
    return compile(append)(cache, keys)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
