"""layer_norm of a jagged tensor made in the compiled function crashes while guards are built.

https://github.com/pytorch/pytorch/issues/182217
"""

import torch
import torch.nn.functional as F


def run(compile, device="cpu", *, jagged=True):
    def normalize(values, offsets):
        if not jagged:
            return F.layer_norm(values, [2])
        return F.layer_norm(torch.nested.nested_tensor_from_jagged(values, offsets), [2]).values()

    values, offsets = torch.eye(5, 2, device=device), torch.tensor([0, 2, 5], device=device)
    return compile(normalize, backend="eager")(values, offsets)


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
