from relapse import CudaRange, FailedClaim, Releases, Returns, regression

test_rate_reduced = regression(
    issue=163093,
    fix=163098,
    claims=Returns("the step is compiled once", "graphs", 1),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the step is compiled once"),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"rate_kept": {"patience": 5}},
)
