"""Under a dispatch mode that says it is an infra mode, every call recompiles.

https://github.com/pytorch/pytorch/issues/164119
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode


class PassThrough(TorchDispatchMode):
    @classmethod
    def is_infra_mode(cls):
        return True

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return func(*args, **(kwargs or {}))


def run(compile, device="cpu", *, mode=PassThrough):
    step, x = compile(lambda x: x + 2, backend="eager"), torch.ones(2, device=device)
    with mode(), torch._dynamo.config.patch(error_on_recompile=True):
        return step(x), step(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
