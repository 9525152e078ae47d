"""Cropping with a negative `pad` fails to compile if a matmul reads the result.

https://github.com/pytorch/pytorch/issues/194558

Inductor pads in place there, and fills a slice whose length is negative.
"""

import torch


def run(compile, *, inplace_padding=True):
    def project(x, weight):
        return torch.nn.functional.pad(x.softmax(-1), (0, -2, 0, 0)) @ weight

    project = compile(project, options={"inplace_padding": inplace_padding})
    return project(torch.ones(2, 8), torch.ones(6, 4))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
