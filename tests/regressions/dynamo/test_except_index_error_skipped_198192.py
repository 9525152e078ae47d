from relapse import Raises, Releases, regression

test_dim_out_of_range = regression(
    issue=198192,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("IndexError", r"Dimension out of range .* but got 2"),
    broken=Releases(),
    controls={"valid_dim": {"dim": 1}},
)
