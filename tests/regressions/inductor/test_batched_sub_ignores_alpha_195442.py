from relapse import CudaRange, Mismatch, Releases, regression

test_five_subtractions = regression(
    issue=195442,
    fix=195463,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=20, size=20, eager=-1, compiled=0),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"too_few_to_batch": {"pairs": 4}},
)
