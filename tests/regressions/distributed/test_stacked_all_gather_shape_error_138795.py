from relapse import Control, Raises, Releases, regression

test_stacked = regression(
    issue=138795,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("TorchRuntimeError", r"attempting to expand a dimension of length 6 -> 3"),
    broken=Releases(),
    controls={
        "concatenated": Control(
            {"shape": (6,)}, workaround="Gather along the first dimension, and reshape."
        )
    },
)
