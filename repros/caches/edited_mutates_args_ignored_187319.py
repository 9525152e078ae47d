"""After a custom operator is edited to mutate its argument, the call is still dropped.

https://github.com/pytorch/pytorch/issues/187319

The cache's key has the operator's name and not its schema, so the graph from which the call was
rightly removed is served again.
"""

import torch


def run(compile, device="cpu", *, cache=True):
    def look(x: torch.Tensor) -> None:
        pass

    def increment(x: torch.Tensor) -> None:
        x.add_(1)

    def double(x):
        torch.ops.demo.visit(x)
        return x * 2

    for body, mutated in ((look, ()), (increment, ("x",))):  # Two versions of a program.
        torch.compiler.reset()
        torch.library.custom_op("demo::visit", body, mutates_args=mutated).register_fake(look)
        output = compile(double, options={"fx_graph_cache": cache})(torch.ones(2, device=device))
    return output


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
