from relapse import Control, Mismatch, Releases, regression

test_tensor_ends = regression(
    issue=None,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager={1, 2, 3}, compiled=0),
    broken=Releases(),
    controls={
        "numbers": Control({"tensors": False}, workaround="Give the ends as Python numbers.")
    },
)
