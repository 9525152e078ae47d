from relapse import CudaRange, Mismatch, Releases, regression

test_five_values = regression(
    issue=178871,
    fix=179833,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=5, compiled=8),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"power_of_two": {"length": 8}},
)
