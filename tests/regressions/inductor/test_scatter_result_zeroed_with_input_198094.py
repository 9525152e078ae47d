from relapse import CudaRange, Mismatch, Releases, regression

test_input_zeroed_afterwards = regression(
    issue=198094,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=6, size=6, compiled=0),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"not_zeroed": {"zero": False}},
)
