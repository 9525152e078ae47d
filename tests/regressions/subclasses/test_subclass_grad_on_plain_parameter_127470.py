from relapse import CudaRange, Raises, Releases, regression

test_after_backward = regression(
    issue=127470,
    fix=186427,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", inside="empty_create_subclass", during="total"),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_grad_yet": {"has_grad": False}},
)
