from relapse import Raises, Releases, regression

OUT_OF_RANGE = r"Dimension out of range .* but got 2"

test_dim_out_of_range = regression(
    issue=198192,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("TorchRuntimeError", OUT_OF_RANGE),
        "2.13.0": Raises("IndexError", OUT_OF_RANGE),
    },
    broken=Releases(),
    controls={"valid_dim": {"dim": 1}},
)
