"""After writes to a parameter's .data and to a counter, the counter is returned as the result.

https://github.com/pytorch/pytorch/issues/197738
"""

import torch


def run(compile, device="cpu", *, parameter=True):
    class Model(torch.nn.Module):
        def forward(self, x):
            self.weight.data.fill_(0.0)
            self.calls += 1
            return x + 2

    model, weight = Model(), torch.zeros((), device=device)
    model.weight = torch.nn.Parameter(weight) if parameter else weight
    model.calls = torch.zeros((), device=device)
    return compile(model)(torch.ones(4, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
