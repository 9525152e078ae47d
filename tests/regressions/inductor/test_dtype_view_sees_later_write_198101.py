from relapse import CudaRange, Mismatch, Releases, regression

test_input_written_afterwards = regression(
    issue=198101,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=12, size=24, compiled=17179869192),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"same_item_size": {"wide": False}},
)
