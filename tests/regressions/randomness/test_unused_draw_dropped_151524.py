from relapse import CudaRange, FailedClaim, Releases, Returns, regression

test_first_unused = regression(
    issue=151524,
    fix=157981,
    claims=Returns("the draws are those of eager", "as in eager", True),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the draws are those of eager"),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"both_used": {"used": True}},
)
