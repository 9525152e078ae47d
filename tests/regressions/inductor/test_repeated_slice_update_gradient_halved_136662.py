from relapse import CudaRange, Mismatch, Releases, regression

test_twice = regression(
    issue=136662,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=6, eager=2, compiled=1),
    broken=Releases(fixed_in="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"once": {"times": 1}},
)
