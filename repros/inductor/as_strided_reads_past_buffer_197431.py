"""as_strided on a slice of an intermediate reads beyond the buffer that was allocated for it.

https://github.com/pytorch/pytorch/issues/197431
"""

import torch


def run(compile, device="cpu", *, step=2):
    def restride(x):
        tiled = x.repeat(3, 2)
        return tiled[:, ::step].as_strided((3, 2), (2, 1))

    output = compile(restride)(torch.full((1, 1), 7.0, device=device))
    return {"values_in_storage": output.untyped_storage().nbytes() // output.itemsize}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
