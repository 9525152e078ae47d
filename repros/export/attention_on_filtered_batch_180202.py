"""Attention with a mask cannot be exported if the size of the batch depends on data.

https://github.com/pytorch/pytorch/issues/180202

The choice of a kernel asks whether the batch has one row. Vision-language models get such a
batch when they drop the images that are only padding.
"""

import torch


class Attend(torch.nn.Module):
    def __init__(self, masked):
        super().__init__()
        self.masked = masked

    def forward(self, images, is_real):
        x = images[is_real]
        mask = x > 0 if self.masked else None
        return torch.nn.functional.scaled_dot_product_attention(x, x, x, mask)


def run(export, *, masked=True):
    inputs = torch.ones(3, 2, 4, 4), torch.tensor([True, False, True])
    return export(Attend(masked), inputs).module()(*inputs)


if __name__ == "__main__":
    run(torch.export.export)
