from relapse import Control, CudaRange, Mismatch, Releases, regression

test_alternating = regression(
    issue=196173,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=-1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "strings": Control({"named": True}, workaround="Keep the state in a string or a flag.")
    },
)
