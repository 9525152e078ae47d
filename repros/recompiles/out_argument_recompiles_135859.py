"""bmm with `out=` recompiles the function for each new size.

https://github.com/pytorch/pytorch/issues/135859
"""

import torch


def run(compile, *, out=True):
    def product(x, result):
        return torch.bmm(x, x, out=result) if out else result.copy_(torch.bmm(x, x))

    step = compile(product, backend="aot_eager")
    return [step(torch.ones(n, 2, 2), torch.zeros(n, 2, 2)) for n in (3, 4, 5)]


if __name__ == "__main__":
    torch._dynamo.config.recompile_limit = 2
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    run(torch.compile)
