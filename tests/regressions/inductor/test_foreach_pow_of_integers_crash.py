import torch

from relapse import Raises, Releases, regression

test_int8 = regression(
    issue=None,
    found_from=198033,
    layer="inductor",
    devices="cuda",
    fails=Raises("AttributeError", "'ExternKernelSchedulerNode' object has no attribute 'group'"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"float32": {"dtype": torch.float32}},
)
