"""A custom op that mutates its argument is refused inside a nested_compile_region.

https://github.com/pytorch/pytorch/issues/186807

Later releases inline a region that is used once, so one call and two have separate fixes.
"""

import torch


@torch.library.custom_op("repro::increment", mutates_args=["x"])
def increment(x: torch.Tensor) -> None:
    x.add_(1)


def run(compile, device="cpu", *, calls=1, region=True):
    def step(x):
        increment(x)
        return x * 2

    block = torch.compiler.nested_compile_region(step) if region else step
    model = compile(lambda x: [block(x) for _ in range(calls)], backend="aot_eager", fullgraph=True)
    x = torch.ones(3, device=device)
    with torch.no_grad():
        return {"outputs": model(x), "input": x}


if __name__ == "__main__":
    for calls in (1, 2):
        torch.testing.assert_close(
            run(torch.compile, calls=calls), run(lambda fn, **_: fn, calls=calls)
        )
