from relapse import Control, CudaRange, Raises, Releases, regression

test_stacked = regression(
    issue=138795,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("TorchRuntimeError", r"attempting to expand a dimension of length 6 -> 3"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "concatenated": Control(
            {"shape": (6,)}, workaround="Gather along the first dimension, and reshape."
        )
    },
)
