"""addcdiv_ with a step size from item() keeps the second one from the third step on.

https://github.com/pytorch/pytorch/issues/185382

Dynamo rewrites addcdiv_ to prims.fma, whose float operand is then fixed at the value that it had
while tracing.
"""

import torch


def run(compile, device="cpu", *, item=True):
    def step(weight, mean, scale, rate):
        rate = rate.item() if item else rate
        weight.mul_(1 - rate)
        weight.addcdiv_(mean, scale, value=-rate)

    step = compile(step)
    weight, mean, scale = (torch.ones(2, device=device) for _ in range(3))
    for rate in (0.125, 0.25, 0.5):
        step(weight, mean, scale, torch.tensor(rate))
    return weight


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
