import torch

from relapse import CudaRange, Raises, Releases, regression

test_tanh_cell = regression(
    issue=195977,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", "scan might be aliasing the input or the output"),
    broken=Releases(since="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    slow=True,
    controls={"sin": {"activation": torch.sin}},
)
