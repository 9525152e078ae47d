"""A float that is used both in clamp and elsewhere keeps its second value from the third call on.

https://github.com/pytorch/pytorch/issues/194976

The value is fixed in the graph under a guard that AOTAutograd's cache drops, and the key is the
same for every value.
"""

import torch


def run(compile, device="cpu", *, cache=True):
    limited = compile(
        lambda x, limit: x.clamp(max=limit) * limit, options={"fx_graph_cache": cache}
    )
    x = torch.full((2,), 9.0, device=device)
    return {f"call {n}": limited(x, n + 0.5) for n in (1, 2, 3)}


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
