"""Two compiled backwards that overlap in time enter one contextvars.Context twice.

https://github.com/pytorch/pytorch/issues/185372

Autograd stashes a single context for the whole backward pass, and every compiled backward runs
inside it. The report met this as a race between the CPU and CUDA autograd threads. `run` makes the
overlap certain, by nesting one compiled backward in another.
"""

import torch


def run(compile, *, own_context=False):
    x = torch.ones(3, requires_grad=True)
    inner = compile(lambda x: x.sin(), backend="aot_eager")(x)

    @torch.library.custom_op("repro::pull_back", mutates_args=())
    def pull_back(grad: torch.Tensor) -> torch.Tensor:
        if own_context:
            return torch.autograd.grad(inner, x, grad, retain_graph=True)[0]
        # Like a second autograd thread, the bare engine keeps the context that is already stashed.
        engine = torch.autograd.Variable._execution_engine
        return engine.run_backward((inner,), (grad,), True, False, (x,))[0]

    pull_back.register_fake(torch.empty_like)
    pull_back.register_autograd(lambda ctx, grad: pull_back(grad))
    outer = compile(lambda x: pull_back(x), backend="aot_eager")(x)
    return torch.autograd.grad(outer.sum(), x)


def race_two_functions(compile, device="cuda", *, host="cpu"):
    x = torch.ones(8, device=host, requires_grad=True)
    y = torch.ones(8, device=device, requires_grad=True)
    first = compile(lambda x: x.sin(), backend="aot_eager")
    second = compile(lambda y: y.cos(), backend="aot_eager")
    return torch.autograd.grad(first(x).sum() + second(y).sum(), (x, y))


def race_across_break(compile, device="cuda", *, host="cpu"):
    def both(x, y):
        x = x.sin()
        scale = x.sum().item()  # the graph break
        return x, y.cos() * scale

    x = torch.ones(8, device=host, requires_grad=True)
    y = torch.ones(8, device=device, requires_grad=True)
    return torch.autograd.grad(sum(out.sum() for out in compile(both)(x, y)), (x, y))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
