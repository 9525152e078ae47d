"""vmap of an autograd.Function with a generated vmap rule cannot be compiled.

https://github.com/pytorch/pytorch/issues/129845

Dynamo rebuilds the Function from a template, which does not ask for a generated rule.
"""

import torch


class Double(torch.autograd.Function):
    generate_vmap_rule = True
    forward = staticmethod(lambda x: x * 2)
    setup_context = staticmethod(lambda ctx, inputs, output: None)
    backward = staticmethod(lambda ctx, grad: grad * 2)


def run(compile, device="cpu", *, requires_grad=True):
    weight = torch.ones((), device=device, requires_grad=requires_grad)

    def batched(x):
        return torch.vmap(lambda row: row + Double.apply(weight))(x)

    return compile(batched, backend="eager", fullgraph=True)(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
