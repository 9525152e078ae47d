"""The partitioner fails when backward mutates a saved tensor that forward also returned.

https://github.com/pytorch/pytorch/issues/174124
"""

import torch


@torch.library.custom_op("repro::accumulate", mutates_args=("total",))
def accumulate(total: torch.Tensor, grad: torch.Tensor) -> None:
    total.add_(grad)


class Track(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        total = torch.zeros_like(x)
        ctx.save_for_backward(total)
        ctx.mark_non_differentiable(total)
        return x + 1, total

    @staticmethod
    def backward(ctx, grad, _):
        accumulate(ctx.saved_tensors[0], grad)
        return grad


def run(compile, device="cpu", *, outputs=2):
    def track(x):
        return Track.apply(x)[:outputs]

    x = torch.ones(2, device=device, requires_grad=True)
    compile(track, backend="aot_eager")(x)[0].sum().backward()
    return x.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
