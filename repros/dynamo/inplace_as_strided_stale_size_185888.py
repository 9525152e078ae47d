"""After as_strided_, the tensor still reports its old size.

https://github.com/pytorch/pytorch/issues/185888
"""

import torch


def run(compile, device="cpu", *, from_result=False):
    def fold(x):
        flat = x + 1
        square = flat.as_strided_((2, 2), (2, 1))
        return {"values": square, "shape": str((square if from_result else flat).shape)}

    return compile(fold, backend="eager")(torch.arange(4.0, device=device))


if __name__ == "__main__":
    assert run(torch.compile)["shape"] == "torch.Size([2, 2])"
