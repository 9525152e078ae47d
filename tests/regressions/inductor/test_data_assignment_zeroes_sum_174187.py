from relapse import CudaRange, Mismatch, Releases, regression

test_data_replaced_by_zeros = regression(
    issue=174187,
    fix=174938,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=2, eager=3, compiled=0),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"nonzero": {"fill": 2}},
)
