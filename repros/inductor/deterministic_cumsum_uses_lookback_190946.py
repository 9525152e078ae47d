"""A long `cumsum` varies from call to call, though deterministic algorithms are asked for.

https://github.com/pytorch/pytorch/issues/190946

Inductor still uses its look-back scan, which groups the additions by the order in which blocks
finish.
"""

import torch


def run(compile, device="cuda", *, length=1_000_003):
    torch.use_deterministic_algorithms(True)
    return compile(lambda x: x.cumsum(0))(torch.ones(length, device=device))


if __name__ == "__main__":
    from torch._inductor.utils import run_and_get_code

    _, code = run_and_get_code(run, torch.compile)
    assert "decoupled_lookback" not in "".join(code)
