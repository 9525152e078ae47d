"""After slice_scatter and a sum, the base's gradient is zero outside the slice too.

https://github.com/pytorch/pytorch/issues/180164
"""

import torch


def run(compile, device="cpu", *, sum_inside=True):
    def overlay(base, patch):
        patched = base.slice_scatter(patch, 1, 0, 2)
        return patched.sum(1) if sum_inside else patched

    base, patch = (torch.ones(2, n, 3, device=device, requires_grad=True) for n in (4, 2))
    output = compile(overlay)(base, patch)
    output.sum().backward()
    return {"output": output, "base.grad": base.grad, "patch.grad": patch.grad}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
