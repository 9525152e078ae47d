from relapse import CudaRange, Mismatch, Releases, regression

test_offset_slice = regression(
    issue=197489,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=0, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_offset": {"start": 0}},
)
