from relapse import Control, CudaRange, Mismatch, Releases, regression

test_probe = regression(
    issue=198197,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"user_class": Control({"builtin": False})},
)
