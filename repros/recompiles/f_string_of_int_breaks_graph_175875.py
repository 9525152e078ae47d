"""Formatting an int argument in an f-string breaks the graph once the int has changed.

https://github.com/pytorch/pytorch/issues/175875
"""

import torch


def run(compile, device="cpu", *, second=10):
    def scale(x, **options):
        message = f"ignoring the deprecated factor {options['factor']}."
        return x * 2, message

    scale, x = compile(scale, backend="eager", fullgraph=True), torch.ones(1, device=device)
    scale(x, factor=2)
    return scale(x, factor=second)


if __name__ == "__main__":
    assert run(torch.compile)[1] == run(lambda fn, **_: fn)[1]
