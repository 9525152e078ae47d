from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_negative_beta = regression(
    issue=194501,
    eager_raises=Raises("RuntimeError", "negative values for beta"),
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"positive": {"beta": 1.0}},
)
