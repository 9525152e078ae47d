"""A nested_compile_region that is called with 2 and then with 2.0 returns integers both times."""

import torch


def run(compile, device="cpu", *, region=True):
    def scale(x, factor):
        return x * factor

    if region:
        scale = torch.compiler.nested_compile_region(scale)
    both = compile(lambda x: {"int": scale(x, 2), "float": scale(x, 2.0)}, backend="aot_eager")
    return both(torch.arange(3, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
