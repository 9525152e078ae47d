from relapse import CudaRange, Mismatch, Releases, regression

test_broadcast_constant = regression(
    issue=174891,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=4, size=8, eager=0, compiled=1),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"real": {"real": True}},
)
