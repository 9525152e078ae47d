from relapse import Control, CudaRange, FailedClaim, Impact, Releases, Returns, regression

test_recomputed = regression(
    issue=160773,
    impact=Impact(
        "project",
        "Lightning Thunder",
        "https://github.com/Lightning-AI/lightning-thunder/pull/2538",
    ),
    claims=Returns("the region runs again in backward", "runs", 2),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the region runs again in backward"),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "outside": Control({"outside": True}, workaround="Checkpoint the compiled function.")
    },
)
