from relapse import Control, Raises, Releases, regression

test_tensor_bounds = regression(
    issue=158058,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises(
        "PendingUnbackedSymbolNotFound",
        r"not in returned outputs FakeTensor\(.*size=\(u0 - u1,\)",
    ),
    broken=Releases(),
    controls={
        "python_bounds": Control(
            {"item": True}, workaround="Read the bounds with `tolist()` first."
        )
    },
)
