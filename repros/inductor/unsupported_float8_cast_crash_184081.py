"""A cast to a float8 type that Triton lacks on this GPU does not compile, though eager can do it.

https://github.com/pytorch/pytorch/issues/184081

Inductor emits the type without asking. No NVIDIA GPU has the fnuz types, and those before
capability 8.9 lack e4m3fn too.
"""

import torch


def run(compile, device="cuda", *, dtype=torch.float8_e4m3fnuz):
    return compile(lambda x: x.to(dtype))(torch.arange(4.0, device=device)).float()


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
