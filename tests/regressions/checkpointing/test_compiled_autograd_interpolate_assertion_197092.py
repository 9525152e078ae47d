from relapse import Raises, Releases, regression

test_bilinear = regression(
    issue=197092,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises(
        "TorchRuntimeError", r"isIntList\(\) INTERNAL ASSERT FAILED", during="backpropagate"
    ),
    broken=Releases(),
    controls={"nearest": {"mode": "nearest"}},
)
