from relapse import Control, CudaRange, Mismatch, Releases, regression

test_after_error = regression(
    issue=195488,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"no_error": Control({"fail": False})},
)
