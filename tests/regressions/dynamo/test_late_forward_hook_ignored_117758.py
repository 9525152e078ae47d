from relapse import Control, CudaRange, Mismatch, Releases, regression

test_output = regression(
    issue=117758,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    same_bug_as=117265,
    controls={
        "hooked_first": Control({"warm_up": False}, workaround="Add hooks before the first call.")
    },
)
