from relapse import Control, CudaRange, Mismatch, Releases, regression

test_pullback = regression(
    issue=172386,
    fix=173883,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=6, compiled=0),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    graphless=True,
    controls={
        "whole": Control({"whole": True}, workaround="Call `vjp` inside the compiled function.")
    },
)
