"""`linalg.eigh` under CUDA graphs raises on the second call.

https://github.com/pytorch/pytorch/issues/188355

The solver synchronises, which a capture forbids, and Inductor does not partition it out.
"""

import torch


def run(compile, device="cuda", *, calls=3):
    spectrum = compile(lambda x: torch.linalg.eigh(x + x.T)[0], mode="reduce-overhead")
    torch.manual_seed(0)
    return [spectrum(torch.randn(8, 8, device=device)).clone() for _ in range(calls)]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
