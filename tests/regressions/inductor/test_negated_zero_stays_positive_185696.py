from relapse import CudaRange, Mismatch, Releases, regression

test_atan2 = regression(
    issue=185696,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=3.14159, compiled=0),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"nonzero": {"value": 1.0}},
)
