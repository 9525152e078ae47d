from relapse import CudaRange, Mismatch, Releases, regression

test_biased_negation = regression(
    issue=176686,
    fix=177088,
    also=176679,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=2),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"made_inside": {"inside": True}},
)
