"""A traced backward() skips the hooks of a parameter, so its gradient is not clipped."""

import torch


def run(compile, device="cpu", *, traced=True):
    weight = torch.ones((), device=device, requires_grad=True)
    weight.register_hook(lambda gradient: gradient.clamp(max=1))

    def step(x):
        loss = x * weight
        loss.backward()
        return loss.detach()

    with torch._dynamo.config.patch(trace_autograd_ops=traced):
        compile(step, backend="aot_eager")(torch.full((), 5.0, device=device))
    return weight.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
