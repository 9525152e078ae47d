import torch

from relapse import CudaRange, Raises, Releases, regression

test_int8 = regression(
    issue=None,
    found_from=198033,
    layer="inductor",
    devices="cuda",
    fails=Raises("AttributeError", "'ExternKernelSchedulerNode' object has no attribute 'group'"),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"float32": {"dtype": torch.float32}},
)
