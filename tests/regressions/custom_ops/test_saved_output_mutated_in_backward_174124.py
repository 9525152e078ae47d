from relapse import CudaRange, Raises, Releases, regression

test_returned = regression(
    issue=174124,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"was invalid, but is output", during="track"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"not_returned": {"outputs": 1}},
)
