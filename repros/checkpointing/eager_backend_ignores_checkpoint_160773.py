"""The eager back end runs a checkpointed region without checkpointing it.

https://github.com/pytorch/pytorch/issues/160773

Dynamo turns the call into a higher-order op that only AOTAutograd gives a meaning to.
"""

import torch
from torch.utils.checkpoint import checkpoint

runs = []


@torch.library.custom_op("repro::ones", mutates_args=())
def ones(x: torch.Tensor) -> torch.Tensor:
    runs.append(x.shape)
    return torch.ones_like(x)


ones.register_fake(torch.empty_like)


def run(compile, device="cpu", *, outside=False):
    def block(x):
        return x * ones(x.detach())

    def checkpointed(block):
        return lambda x: checkpoint(block, x, use_reentrant=False)

    if outside:
        model = checkpointed(compile(block, backend="eager"))
    else:
        model = compile(checkpointed(block), backend="eager")
    x = torch.ones(2, device=device, requires_grad=True)
    model(x).sum().backward()
    return {"grad": x.grad, "runs": len(runs)}


if __name__ == "__main__":
    assert run(torch.compile)["runs"] == 2
