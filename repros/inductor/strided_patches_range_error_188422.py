"""A convolution of a re-laid feature map fails to compile if the image's size is dynamic.

https://github.com/pytorch/pytorch/issues/188422

To order two strides, Inductor takes one modulo the other. SymPy rewrites that with a power of -1,
which the analysis of ranges rejects.
"""

import torch
import torch.nn.functional as F


def run(compile, *, strided=True):
    patch = torch.nn.Parameter(torch.ones(8, 3, 1, 1), requires_grad=False)
    mix = torch.nn.Parameter(torch.ones(8, 8, 2, 2), requires_grad=False)

    def block(image):
        x = F.conv2d(image, patch, stride=4 if strided else 1)
        tokens = x.flatten(2).transpose(1, 2).contiguous() + 1
        return F.conv2d(tokens.transpose(1, 2).reshape(x.shape), mix)

    return compile(block, dynamic=True)(torch.ones(2, 3, 16, 16))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
