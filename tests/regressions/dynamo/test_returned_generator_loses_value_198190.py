from relapse import Control, CudaRange, Mismatch, Releases, regression

test_return_value = regression(
    issue=198190,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=7, compiled=None),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "made_outside": Control(
            {"escapes": False}, workaround="Create the generator outside the compiled function."
        )
    },
)
