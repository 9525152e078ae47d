"""A batched product of float16 and float32 returns a result, where eager raises.

https://github.com/pytorch/pytorch/issues/177630
"""

import torch


def run(compile, device="cpu", *, batch=(2,)):
    a, b = (torch.ones(*batch, 8, 8, device=device) for _ in "ab")
    return compile(lambda a, b: a.half() @ b)(a, b)


if __name__ == "__main__":
    from unittest import TestCase

    with TestCase().assertRaisesRegex(RuntimeError, "type"):
        run(torch.compile)
