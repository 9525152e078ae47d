"""A mask that is built by indexing under vmap cannot be exported.

https://github.com/pytorch/pytorch/issues/174063

transformers built its causal masks in this way. The mode turns each index into a call of an
autograd function, which export cannot trace under vmap.
"""

import torch
from torch._dynamo._trace_wrapped_higher_order_op import TransformGetItemToIndex


class Mask(torch.nn.Module):
    def __init__(self, mapped):
        super().__init__()
        self.mapped = mapped

    def forward(self, is_real, positions):
        if not self.mapped:
            return is_real[positions]
        with TransformGetItemToIndex():
            return torch.vmap(lambda position: is_real[position])(positions)


def run(export, *, mapped=True):
    inputs = torch.tensor([True, False, True]), torch.arange(3)
    return export(Mask(mapped), inputs).module()(*inputs)


if __name__ == "__main__":
    run(torch.export.export)
