"""A CPU tensor that is copied to the GPU and returned too reaches a Triton kernel uncopied.

https://github.com/pytorch/pytorch/issues/196969
"""

import torch


def run(compile, device="cuda", *, return_center=True):
    def translation(x):
        center = (torch.tensor([256.0, 256.0]).view(1, 2) / 2 - 0.5).expand(len(x), -1)
        matrix = torch.eye(3, device=device).repeat(len(x), 1, 1)
        matrix[:, :2, 2] = center.to(x)
        return matrix, center if return_center else None

    return compile(translation)(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
