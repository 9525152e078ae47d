"""adaptive_max_pool3d of a channels-last input sends its gradient to the wrong places.

https://github.com/pytorch/pytorch/issues/197888

Inductor saves the indices in the input's layout, and the CPU's backward kernel reads them as
contiguous.
"""

import torch
import torch.nn.functional as F


def run(compile, *, memory_format=torch.channels_last_3d):
    x = torch.arange(64.0).view(1, 2, 2, 4, 4).to(memory_format=memory_format).requires_grad_()
    output = compile(lambda x: F.adaptive_max_pool3d(x, (1, 2, 2)))(x)
    return torch.autograd.grad(output, x, torch.arange(8.0).view_as(output))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
