"""A slice_scatter that is copied back into its input is returned as that very input.

https://github.com/pytorch/pytorch/issues/195451
"""

import torch


def run(compile, device="cpu", *, copy_back=True):
    def update(x, patch):
        updated = x.slice_scatter(patch, end=2)
        if copy_back:
            x.copy_(updated)
        return updated

    x = torch.zeros(4, device=device)
    return {"input": x, "output": compile(update)(x, torch.ones(2, device=device))}


if __name__ == "__main__":
    x, output = run(torch.compile).values()
    assert output.data_ptr() != x.data_ptr(), "the output shares memory with the input"
