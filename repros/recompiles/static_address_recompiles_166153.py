"""Each new tensor that is marked with `mark_static_address` costs a new graph.

https://github.com/pytorch/pytorch/issues/166153

By default the mark guarded on the tensor's identity. A model with a static cache for each layer
then soon reaches the limit of recompiles.
"""

import torch


def run(compile, *, default=True):
    attend = compile(lambda cache: cache + 1, backend="eager")
    caches = [torch.ones(2) for _ in range(4)]
    for cache in caches:
        torch._dynamo.mark_static_address(cache, **({} if default else {"guard": False}))
    return [attend(cache) for cache in caches]


if __name__ == "__main__":
    torch._dynamo.config.error_on_recompile = True
    run(torch.compile)
