"""torch.func.jvp differentiates an autograd.Function's forward, and ignores its jvp.

https://github.com/pytorch/pytorch/issues/192985

Dynamo inlines the forward as plain code.
"""

import torch


class StraightThroughRound(torch.autograd.Function):
    forward = staticmethod(lambda x: x.round())
    setup_context = staticmethod(lambda ctx, inputs, output: None)
    jvp = staticmethod(lambda ctx, tangent: tangent.clone())


def run(compile, device="cpu", *, custom=True):
    def tangent(x):
        rounded = StraightThroughRound.apply if custom else lambda x: x + (x.round() - x).detach()
        return torch.func.jvp(rounded, (x,), (torch.ones_like(x),))[1]

    return compile(tangent, backend="eager")(torch.tensor([1.25], device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
