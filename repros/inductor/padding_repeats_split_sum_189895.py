"""Padding a long sum puts the sum where the padding belongs: [N, N] in place of [0, N].

https://github.com/pytorch/pytorch/issues/189895

The padding fuses into the second stage of a split reduction. Its masked load is then served from
the value just stored, without the mask. Attention libraries make their offsets this way.
"""

import torch


def run(compile, device="cuda", *, length=16384):
    def offsets(mask):
        return torch.nn.functional.pad(mask.sum(-1, dtype=torch.int32), (1, 0))

    return compile(offsets)(torch.ones(1, length, device=device, dtype=torch.bool))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
