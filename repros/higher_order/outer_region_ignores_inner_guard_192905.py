"""A nested_compile_region is reused although a region inside it would take another branch.

https://github.com/pytorch/pytorch/issues/192905

The inner region's guards do not count towards the condition for reusing the outer one.
"""

import torch


class Layer(torch.nn.Module):
    def __init__(self, doubles):
        super().__init__()
        self.doubles = doubles


def run(compile, device="cpu", *, nested=True):
    def scale(layer, x):
        return x * 2 if layer.doubles else x * 3

    inner = torch.compiler.nested_compile_region(scale) if nested else scale

    @torch.compiler.nested_compile_region
    def block(layer, x):
        return inner(layer, x) + 1

    def model(x):
        return {"first": block(first, x), "second": block(second, x)}

    first, second = Layer(True), Layer(False)
    return compile(model, backend="aot_eager")(torch.ones((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
