from relapse import Control, CudaRange, Raises, Releases, regression

test_lazy_module = regression(
    issue=154282,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("Unsupported", r"_LazyGraphModule\._lazy_forward` should not be traced"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"plain_module": Control({"lazy": False})},
)
