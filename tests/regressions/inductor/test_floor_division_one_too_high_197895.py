from relapse import CudaRange, Mismatch, Releases, regression

test_tenths = regression(
    issue=197895,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=9, compiled=10),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"exact_width": {"width": 0.125}},
)
