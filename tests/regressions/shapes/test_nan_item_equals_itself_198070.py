from relapse import Control, CudaRange, Mismatch, Releases, regression

test_self_comparison = regression(
    issue=198070,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_capture": Control({"capture": False}, workaround="Leave `capture_scalar_outputs` off.")
    },
)
