from relapse import CudaRange, Mismatch, Releases, regression

test_two_columns = regression(
    issue=180499,
    also=152520,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(aspect="stride", eager=(2, 1), compiled=(8, 1)),
    broken=Releases(),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"aligned": {"columns": 8}},
)
