"""A graph that is partitioned around a `while_loop` fails the memory pool check of CUDA graphs.

https://github.com/pytorch/pytorch/issues/176310

Reconstructed from the fix, pull request 176267, so the report's own program may differ.
"""

import torch


def run(compile, device="cuda"):
    def iterate(step, x, y):
        _, x, y = torch.while_loop(
            lambda step, x, y: step < 3,
            lambda step, x, y: (step + 1, x + y, y / 2),
            (step, x.sin(), y),
        )
        return x + 1, y + 1

    iterate = compile(iterate, fullgraph=True, mode="reduce-overhead")
    torch.manual_seed(0)
    step, x, y = torch.tensor(0, device=device), *(torch.randn(32, device=device) for _ in "xy")
    return [torch.stack(iterate(step, x, y)) for _ in range(4)]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
