"""Under CUDA graphs, a CPU scalar that both devices use is moved to the GPU for both.

https://github.com/pytorch/pytorch/pull/176164

The pass that moves scalar inputs does not check that each of their users runs on the GPU.
"""

import torch


def run(compile, device="cuda", *, mode="reduce-overhead"):
    def step(x, rate, count):
        return x * rate, rate + count

    x = torch.ones(4, device=device)
    _, total = compile(step, mode=mode)(x, torch.tensor(2.0), torch.tensor(3.0))
    return {"total": total.item(), "on_cpu": total.is_cpu}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
