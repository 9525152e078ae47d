from relapse import CudaRange, Mismatch, Releases, regression

test_work_handle = regression(
    issue=174280,
    fix=174644,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=False, compiled=True),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"asynchronous": {"async_op": True}},
)
