from relapse import CudaRange, Raises, Releases, regression

test_dim_out_of_range = regression(
    issue=198192,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("IndexError", r"Dimension out of range .* but got 2"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"valid_dim": {"dim": 1}},
)
