from relapse import CudaRange, Mismatch, Releases, regression

test_infinite_divisor = regression(
    issue=188048,
    fix=188049,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=-0.0),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"finite": {"large": 1e30}},
)
