from relapse import CudaRange, Raises, Releases, regression

test_negative_base = regression(
    issue=None,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Raises("NotImplementedError", inside="logspace"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"positive": {"base": 2}},
)
