from relapse import Control, Mismatch, Releases, regression

test_tensor_ends = regression(
    issue=None,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(pattern=r"eager [123], compiled 0$"),
    broken=Releases(),
    controls={
        "numbers": Control({"tensors": False}, workaround="Give the ends as Python numbers.")
    },
)
