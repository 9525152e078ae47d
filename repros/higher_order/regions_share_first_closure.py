"""Two nested_compile_regions that one factory made both compute with the first one's closure.

Regions are looked up by their code object, which the two functions share.
"""

import torch


def run(compile, device="cpu", *, regions=True):
    def scaler(factor):
        def scale(x):
            return x * factor

        return torch.compiler.nested_compile_region(scale) if regions else scale

    double, triple = scaler(2), scaler(3)
    both = compile(lambda x: {"double": double(x), "triple": triple(x)}, backend="aot_eager")
    return both(torch.ones((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
