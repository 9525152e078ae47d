from relapse import Control, CudaRange, Raises, Releases, regression

test_message = regression(
    issue=175875,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("Unsupported", "BUILD_STRING type error"),
    broken=Releases(since="2.11.0", fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"same_value": Control({"second": 2})},
)
