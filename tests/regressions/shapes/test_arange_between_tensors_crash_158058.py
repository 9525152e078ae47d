from relapse import Control, CudaRange, Raises, Releases, regression

test_tensor_bounds = regression(
    issue=158058,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises(
        "PendingUnbackedSymbolNotFound",
        r"not in returned outputs FakeTensor\(.*size=\(u0 - u1,\)",
    ),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "python_bounds": Control(
            {"item": True}, workaround="Read the bounds with `tolist()` first."
        )
    },
)
