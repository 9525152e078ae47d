from relapse import CudaRange, Mismatch, Releases, regression

test_beta_of_zero = regression(
    issue=196577,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=24, size=24, eager=24, compiled=34),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"default_beta": {"beta": 1}},
)
