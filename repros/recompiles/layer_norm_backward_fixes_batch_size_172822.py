"""Layer norm's backward operator recompiles for each batch size, if it is itself differentiated.

https://github.com/pytorch/pytorch/issues/172822

A graph has that operator when a model takes a gradient in its forward pass, as force fields do.
"""

import torch

aten = torch.ops.aten


def run(compile, *, requires_grad=True):
    def force(x):
        y, mean, rstd = aten.native_layer_norm(x, [2], None, None, 1.0)
        wanted = [True, False, False]
        return aten.native_layer_norm_backward(y, x, [2], mean, rstd, None, None, wanted)[0]

    step = compile(force, backend="aot_eager", dynamic=True)
    return [step(torch.eye(n, 2, requires_grad=requires_grad)) for n in (3, 4)]


if __name__ == "__main__":
    torch._dynamo.config.error_on_recompile = True
    run(torch.compile)
