from relapse import CudaRange, Raises, Releases, regression

test_equal = regression(
    issue=None,
    found_from=189189,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("AttributeError", "'complex' object has no attribute 'make_loader'"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"real": {"number": 2.0}},
)
