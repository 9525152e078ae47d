from relapse import CudaRange, Mismatch, Releases, regression

test_gaps_between_windows = regression(
    issue=198102,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=6, eager=1, compiled=0),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_gaps": {"step": 2}},
)
