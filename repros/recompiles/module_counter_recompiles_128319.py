"""A module that counts its calls in an int attribute is compiled again for each call.

https://github.com/pytorch/pytorch/issues/128319

Dynamo takes a module's ints for constants, while those of other objects become dynamic.
"""

import torch


def run(compile, *, base=torch.nn.Module):
    class Counter(base):
        def __init__(self):
            super().__init__()
            self.calls = 2

        def step(self, x):
            self.calls += 1
            return x + 1

    step = compile(Counter().step, backend="eager")
    return [step(torch.ones(2)) for _ in range(4)]


if __name__ == "__main__":
    torch._dynamo.config.recompile_limit = 2
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    run(torch.compile)
