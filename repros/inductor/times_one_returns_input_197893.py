"""`x * 1.0` returns x itself, so a write to the result changes the input.

https://github.com/pytorch/pytorch/issues/197893

Inductor removes the multiplication as a no-op, though its result is an output.
"""

import torch


def run(compile, device="cpu", *, factor=1.0):
    x = torch.ones(2, device=device)
    return {"input": x, "output": compile(lambda x: x * factor)(x)}


if __name__ == "__main__":
    x, output = run(torch.compile).values()
    assert output.data_ptr() != x.data_ptr(), "the output shares memory with the input"
