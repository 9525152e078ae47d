"""gaussian_nll_loss cannot be captured in one graph.

https://github.com/pytorch/pytorch/issues/194503

Its check that no variance is negative branches on the values of a tensor.
"""

import torch


def run(compile, device="cpu", *, fullgraph=True):
    def loss(x, variance):
        return torch.nn.functional.gaussian_nll_loss(x, x + 1, variance)

    x, variance = torch.zeros(2, device=device), torch.ones(2, device=device)
    return compile(loss, backend="eager", fullgraph=fullgraph)(x, variance)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
