from relapse import Control, CudaRange, Mismatch, Releases, regression

test_append = regression(
    issue=169253,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "closure": Control({"through_class": False}, workaround="Reach the list through a closure.")
    },
)
