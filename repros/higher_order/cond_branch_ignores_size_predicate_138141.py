"""A branch of cond cannot rely on what its predicate says of a size.

https://github.com/pytorch/pytorch/issues/138141
"""

import torch


def run(compile, device="cpu", *, dynamic=True, relies=True):
    def single_row(x):
        if relies:
            assert x.shape[0] == 1
        assert x.shape[0] > 0
        return x[0] * 2

    def pool(x):
        return torch.cond(x.shape[0] > 1, lambda x: x.sum(0), single_row, (x,))

    return compile(pool, backend="eager", dynamic=dynamic)(torch.ones(3, 2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
