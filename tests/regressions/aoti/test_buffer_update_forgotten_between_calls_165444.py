from relapse import CudaRange, Mismatch, Releases, regression

test_second_call = regression(
    issue=165444,
    fix=185077,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"larger": {"size": 16}},
)
