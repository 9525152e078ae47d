"""A nested_compile_region keeps a dict's old value after the compiled function has replaced it."""

import torch


def run(compile, device="cpu", *, region=True):
    settings = {"scale": 1}

    def layer(x):
        return x * settings["scale"]

    def model(x):
        for scale in (2, 3):
            settings["scale"] = scale
            x = layer(x)
        return x

    if region:
        layer = torch.compiler.nested_compile_region(layer)
    return compile(model, backend="aot_eager")(torch.ones((), device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
