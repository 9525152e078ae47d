"""layer_norm of a jagged tensor made in the compiled function crashes while guards are built.

https://github.com/pytorch/pytorch/issues/182217
"""

import torch
import torch.nn.functional as F
from torch.nested import nested_tensor_from_jagged


def run(compile, device="cpu", *, made_inside=True, norm=True):
    def normalize(x):
        if made_inside:
            x = nested_tensor_from_jagged(x, offsets)
        return (F.layer_norm(x, [2]) if norm else x.sin()).values()

    values, offsets = torch.eye(5, 2, device=device), torch.tensor([0, 2, 5], device=device)
    x = values if made_inside else nested_tensor_from_jagged(values, offsets)
    return compile(normalize, backend="eager")(x)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
