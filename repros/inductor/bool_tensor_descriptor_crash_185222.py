"""With tensor descriptors on, a cumsum of a bool tensor does not compile.

https://github.com/pytorch/pytorch/issues/185222

The GPU's tensor memory accelerator has no type for bool.
"""

import torch

DESCRIPTORS = {"triton.use_tensor_descriptor": True, "assume_aligned_inputs": True}


def run(compile, device="cuda", *, dtype=torch.bool):
    flags = torch.ones(16, device=device, dtype=dtype)
    return compile(lambda flags: flags.cumsum(0), options=DESCRIPTORS)(flags)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
