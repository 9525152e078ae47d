"""Making a Tensor subclass from a weight's .data trips an assertion in Dynamo.

https://github.com/pytorch/pytorch/issues/167640
"""

import torch


class Tagged(torch.Tensor):
    pass


def run(compile, device="cpu", *, detach=False):
    def scale(x):
        return x * Tagged(weight.detach() if detach else weight.data)

    weight = torch.nn.Parameter(torch.ones(2, device=device))
    return compile(scale, backend="eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
