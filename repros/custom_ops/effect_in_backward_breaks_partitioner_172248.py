"""An op with a registered effect cannot be called in backward.

https://github.com/pytorch/pytorch/issues/172248

The partitioner takes it for part of the forward graph, where its token does not exist.
"""

import torch


@torch.library.custom_op("repro::log", mutates_args=())
def log(x: torch.Tensor) -> torch.Tensor:
    return x.clone()


log.register_fake(torch.empty_like)
log.register_effect(torch._library.effects.EffectType.ORDERED)


class LogGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, logged):
        ctx.logged = logged
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        return log(grad) if ctx.logged else grad, None


def run(compile, device="cpu", *, logged=True):
    x = torch.ones(2, device=device, requires_grad=True)
    loss = compile(lambda x: LogGradient.apply(x, logged).sum(), backend="aot_eager")(x)
    return torch.autograd.grad(loss, x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
