"""After a custom operator's backward is edited, the old one's gradient still comes back.

https://github.com/pytorch/pytorch/issues/144344

The cache's key covers the forward graph, which names the operator and no more.
"""

import torch


def run(compile, device="cpu", *, cache=True):
    for slope in (2.0, 3.0):  # Two versions of a program, run one after the other.
        torch.compiler.reset()

        @torch.library.custom_op("demo::identity", mutates_args=())
        def identity(x: torch.Tensor) -> torch.Tensor:
            return x.clone()

        identity.register_fake(torch.empty_like)
        identity.register_autograd(lambda ctx, grad, slope=slope: slope * grad)
        x = torch.ones((), device=device, requires_grad=True)
        compile(lambda x: torch.ops.demo.identity(x), options={"fx_graph_cache": cache})(
            x
        ).backward()
    return x.grad


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
