"""`layer_norm` accepts a float32 weight with a bfloat16 input on CUDA, where eager raises.

https://github.com/pytorch/pytorch/issues/151478

Its decomposition computes in float32 and does not compare the dtypes.
"""

import torch


def run(compile, device="cuda", *, weights=4):
    x = torch.arange(4, device=device, dtype=torch.bfloat16)
    weight = torch.ones(weights, device=device)
    return compile(lambda x, weight: torch.nn.functional.layer_norm(x, [4], weight))(x, weight)


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex(RuntimeError, "type"):
        run(torch.compile)
