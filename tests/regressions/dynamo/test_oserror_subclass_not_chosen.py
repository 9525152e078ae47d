from relapse import Control, CudaRange, Mismatch, Releases, regression

test_missing_file = regression(
    issue=None,
    found_from=198192,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=3),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "subclass": Control(
            {"kind": "FileNotFoundError"}, workaround="Raise the subclass by its name."
        )
    },
)
