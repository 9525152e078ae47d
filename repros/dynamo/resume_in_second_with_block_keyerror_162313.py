"""Graph breaks in two `with` blocks of a resumed function crash Dynamo on reaching the second.

https://github.com/pytorch/pytorch/issues/162313
"""

import torch
from torch._dynamo import graph_break


def run(compile, device="cpu", *, flags=(True, False)):
    @compile(backend="eager")
    def step(x, flag):
        x = x + 1
        graph_break()
        x = x + 2
        if flag:
            with torch.no_grad():
                graph_break()
        else:
            with torch.no_grad():
                graph_break()
        return x + 3

    return [step(torch.ones(2, device=device), flag) for flag in flags]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), [torch.full((2,), 7.0)] * 2)
