"""_foreach_sub ignores `alpha`.

https://github.com/pytorch/pytorch/issues/184415
"""

import torch


def run(compile, device="cpu", *, subtract=True):
    def descend(weights, grads):
        if subtract:
            return torch._foreach_sub(weights, grads, alpha=0.25)
        return torch._foreach_add(weights, grads, alpha=-0.25)

    return compile(descend)([torch.ones(2, device=device)], [torch.ones(2, device=device)])


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
