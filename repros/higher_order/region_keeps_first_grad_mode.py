"""A nested_compile_region that first runs under no_grad passes no gradient in its later calls."""

import torch


@torch.compiler.nested_compile_region
def layer(x):
    return x * x


def run(compile, device="cpu", *, target_first=True):
    def target_of(x):
        with torch.no_grad():
            return layer(x)

    def loss(x):
        if target_first:
            return target_of(x) + layer(x) + x
        return layer(x) + target_of(x) + x

    x = torch.ones((), device=device, requires_grad=True)
    return torch.autograd.grad(compile(loss, backend="aot_eager")(x), x)[0]


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
