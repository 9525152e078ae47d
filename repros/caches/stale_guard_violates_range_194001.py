"""A cache hit brings back another function's guard, which breaks a declared range of sizes.

https://github.com/pytorch/pytorch/issues/194001

The two functions have one graph, and the key leaves out the guards that Dynamo made.
"""

import torch


def run(compile, device="cpu", *, cache=True):
    def branching(x):
        return x * 2 if len(x) < 10 else x

    def straight(x):
        return x * 2

    for function, bounds in ((branching, {}), (straight, {"min": 3, "max": 20})):
        torch.compiler.reset()
        x = torch.ones(5, device=device)
        torch._dynamo.mark_dynamic(x, 0, **bounds)
        output = compile(function, options={"fx_graph_cache": cache})(x)
    return output


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
