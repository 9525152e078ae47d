from relapse import Control, CudaRange, Mismatch, Releases, regression

test_tensor_ends = regression(
    issue=None,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager={1, 2, 3}, compiled=0),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "numbers": Control({"tensors": False}, workaround="Give the ends as Python numbers.")
    },
)
