"""run_decompositions fails on a tensor literal inside a branch of torch.cond.

https://github.com/pytorch/pytorch/issues/180354
"""

import torch


def run(export, device="cpu", *, literal=True):
    def branch(x):
        return x + (torch.tensor(1) if literal else torch.ones(()))

    class Choose(torch.nn.Module):
        def forward(self, flag, x):
            return torch.cond(flag, branch, branch, (x,))

    inputs = torch.tensor(True, device=device), torch.zeros(2, device=device)
    return export(Choose(), inputs).run_decompositions().module()(*inputs)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.export.export), torch.ones(2))
