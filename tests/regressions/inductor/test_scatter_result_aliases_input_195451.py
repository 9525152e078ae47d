from relapse import CudaRange, Mismatch, Releases, regression

test_copied_back = regression(
    issue=195451,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("output", aspect="aliasing", compiled="shares memory with input"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_copy": {"copy_back": False}},
)
