from relapse import CudaRange, Raises, Releases, regression

test_bilinear = regression(
    issue=197092,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises(
        "TorchRuntimeError", r"isIntList\(\) INTERNAL ASSERT FAILED", during="backpropagate"
    ),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"nearest": {"mode": "nearest"}},
)
