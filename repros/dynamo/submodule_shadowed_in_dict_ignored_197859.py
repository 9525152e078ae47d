"""A submodule that is shadowed through its parent's __dict__ goes on being called.

https://github.com/pytorch/pytorch/issues/197859
"""

import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return self.activation(x)


def run(compile, device="cpu", *, through_dict=True):
    model, x = Model(), torch.tensor(-1.0, device=device)
    model.activation = torch.nn.ReLU()
    forward = compile(model, backend="eager")
    forward(x)
    if through_dict:
        vars(model)["activation"] = torch.nn.Softsign()
    else:
        model.activation = torch.nn.Softsign()
    return forward(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
