from relapse import CudaRange, FailedClaim, Releases, Returns, regression

test_noise_drawn_first = regression(
    issue=181136,
    fix=181245,
    claims=Returns("the draws are those of eager", "as in eager", True),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the draws are those of eager"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"in_order_of_use": {"noise_first": False}},
)
