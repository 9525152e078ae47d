from relapse import CudaRange, Raises, Releases, regression

test_null_contexts = regression(
    issue=152442,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"must generate a tuple of two `TorchDispatchMode`s"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_context_fn": {"with_contexts": False}},
)
