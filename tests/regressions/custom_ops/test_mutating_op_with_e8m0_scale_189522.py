import torch

from relapse import CudaRange, Impact, Raises, Releases, regression

test_e8m0 = regression(
    issue=189522,
    fix=195817,
    impact=Impact("project", "vLLM", "https://github.com/vllm-project/vllm/pull/58189"),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", "auto_functionalized_v2 was not removed"),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"float32": {"dtype": torch.float32}},
)
