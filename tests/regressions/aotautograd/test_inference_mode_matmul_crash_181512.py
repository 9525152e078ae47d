from contextlib import nullcontext

import torch

from relapse import Control, CudaRange, Raises, Releases, regression

test_batched_matmul = regression(
    issue=181512,
    fix=181913,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("BackendCompilerFailed", r"weakref.*UntypedStorage"),
    broken=Releases(fixed_in="2.13.0", seen_on=("2.13.0.dev20260425",)),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "2d": {"batch": ()},
        "no_context": {"mode": nullcontext},
        "no_grad": Control({"mode": torch.no_grad}, workaround="Use `no_grad` instead."),
    },
)
