from relapse import CudaRange, Mismatch, Releases, regression

test_same_tensor = regression(
    issue=196657,
    layer="aotautograd",
    devices="cuda",
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"two_tensors": {"same": False}},
)
