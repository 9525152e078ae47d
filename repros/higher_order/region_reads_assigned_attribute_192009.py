"""A nested_compile_region crashes Dynamo if it reads an attribute that the graph has assigned.

https://github.com/pytorch/pytorch/pull/192009

The read leaves no record, so the region is taken to be reusable at its second call.
"""

import torch


class State:
    pass


def run(compile, device="cpu", *, as_attribute=True):
    @torch.compiler.nested_compile_region
    def block(x, shift=None):
        return x + (state.shift if shift is None else shift)

    def model(x):
        for _ in range(2):
            state.shift = x.sin()
            x = block(x) if as_attribute else block(x, state.shift)
        return x

    state = State()
    return compile(model, backend="aot_eager")(torch.ones(2, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
