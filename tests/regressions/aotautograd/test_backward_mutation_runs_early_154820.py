from relapse import CudaRange, Mismatch, Releases, regression

test_counted_in_both_passes = regression(
    issue=154820,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch("after_forward", eager=1, compiled=2),
    broken=Releases(fixed_in="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"forward_only": {"in_backward": False}},
)
