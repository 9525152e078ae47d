from relapse import Control, CudaRange, Mismatch, Releases, regression

test_gradient = regression(
    issue=117265,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-2, compiled=2),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    also=115750,
    same_bug_as=117758,
    controls={
        "hooked_first": Control({"warm_up": False}, workaround="Add hooks before the first call.")
    },
)
