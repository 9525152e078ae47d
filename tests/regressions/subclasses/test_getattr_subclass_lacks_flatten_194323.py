from relapse import CudaRange, Raises, Releases, regression

test_catch_all = regression(
    issue=194323,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AttributeError", "'Lenient' has no attribute '__tensor_flatten__'"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_getattr": {"lenient": False}},
)
