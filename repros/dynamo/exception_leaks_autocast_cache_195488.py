"""After an exception inside a compiled `with autocast`, later autocast blocks use stale weights.

https://github.com/pytorch/pytorch/issues/195488

The block becomes an enter node and an exit node, with no try/finally between them. Autocast's
nesting count never returns to zero, and only then is its cache of cast weights cleared.
"""

import contextlib

import torch


def run(compile, device="cpu", *, fail=True):
    def factor(matrix):
        with torch.autocast(device):
            return torch.linalg.cholesky(matrix)

    one = torch.ones(1, 1, device=device)
    with contextlib.suppress(torch.linalg.LinAlgError):
        compile(factor, backend="eager")(-one if fail else one)

    weight = one.clone().requires_grad_()
    for _ in range(2):
        with torch.autocast(device):
            output = one @ weight
        weight.detach().add_(1)
    return output.item()


if __name__ == "__main__":
    expected = run(lambda fn, **_: fn)  # first, since the leak would spoil eager too
    torch.testing.assert_close(run(torch.compile), expected)
