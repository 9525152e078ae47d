"""After a custom operator's output dtype is edited, its result is still read as the old one.

https://github.com/pytorch/pytorch/issues/160472

The cache's key leaves out what the operator's fake implementation returns.
"""

import torch


def run(compile, device="cpu", *, cache=True):
    for dtype in (torch.float32, torch.int32):  # Two versions of a program.
        torch.compiler.reset()

        @torch.library.custom_op("demo::cast", mutates_args=())
        def cast(x: torch.Tensor) -> torch.Tensor:
            return x.to(dtype, copy=True)  # noqa: B023

        cast.register_fake(lambda x, dtype=dtype: torch.empty_like(x, dtype=dtype))
        add = compile(lambda x: torch.ops.demo.cast(x) + x, options={"fx_graph_cache": cache})
        output = add(torch.ones(2, device=device))
    return output


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
