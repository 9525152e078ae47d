"""Linear layers whose three products are made in float8, each factor with a scale of its own."""

import torch


def quantized(tensor, dtype):
    scale = tensor.abs().amax().float().clamp(min=1e-12) / torch.finfo(dtype).max
    limit = torch.finfo(dtype).max
    return (tensor.float() / scale).clamp(-limit, limit).to(dtype), scale


def product(left, right, left_dtype=torch.float8_e4m3fn):
    a, a_scale = quantized(left.contiguous(), left_dtype)
    b, b_scale = quantized(right.t().contiguous(), torch.float8_e4m3fn)
    return torch._scaled_mm(a, b.t(), a_scale, b_scale, out_dtype=left.dtype)


class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx, rows, weight):
        ctx.save_for_backward(rows, weight)
        return product(rows, weight.t())

    @staticmethod
    def backward(ctx, gradient):
        rows, weight = ctx.saved_tensors
        wide = torch.float8_e5m2
        return product(gradient, weight, wide), product(gradient.t(), rows, wide)


class Linear(torch.nn.Linear):
    def forward(self, x):
        return Product.apply(x.flatten(0, -2), self.weight).unflatten(0, x.shape[:-1])


def convert(layers):
    for module in layers.modules():
        if type(module) is torch.nn.Linear:
            module.__class__ = Linear
