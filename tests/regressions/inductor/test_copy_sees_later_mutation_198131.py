from relapse import CudaRange, Mismatch, Releases, regression

test_source_mutated_afterwards = regression(
    issue=198131,
    fix=198132,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("previous", count=6, size=6, eager=1, compiled=2),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"partial_slice": {"start": 1}},
)
