from relapse import CudaRange, Mismatch, Releases, regression

test_channels_last = regression(
    issue=183771,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="stride", compiled=(80, 40, 20, 5, 1)),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"contiguous": {"channels_last": False}},
)
