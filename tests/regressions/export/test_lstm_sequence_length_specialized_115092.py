from relapse import Control, Raises, Releases, regression

test_dynamic_length = regression(
    issue=115092,
    layer="export",
    devices=("cpu", "cuda"),
    fails=Raises("UserError", r"You marked length as dynamic but your code specialized it"),
    broken=Releases(),
    controls={"dynamic_batch": Control({"dim": 1})},
)
