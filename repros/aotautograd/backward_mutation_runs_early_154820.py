"""When forward and backward both mutate a tensor, backward's mutation happens during forward.

https://github.com/pytorch/pytorch/issues/154820
"""

import torch


def run(compile, device="cpu", *, in_backward=True):
    class Count(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, passes):
            ctx.passes = passes.add_(1)
            return x.clone()

        @staticmethod
        def backward(ctx, grad):
            if in_backward:
                ctx.passes.add_(1)
            return grad, None

    x, passes = torch.ones(2, device=device, requires_grad=True), torch.zeros(1, device=device)
    output = compile(lambda x, passes: Count.apply(x, passes), backend="aot_eager")(x, passes)
    after_forward = passes.clone()
    output.sum().backward()
    return {"after_forward": after_forward, "after_backward": passes}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
