from relapse import Control, CudaRange, Mismatch, Releases, regression

test_append = regression(
    issue=197896,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "made_outside": Control(
            {"made_inside": False}, workaround="Make the object outside the compiled function."
        )
    },
)
