from relapse import Control, CudaRange, Raises, Releases, regression

test_empty_out = regression(
    issue=145220,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("Unsupported", "out variants with resizing"),
        "2.9.0": Raises("Unsupported", "(?s)Shape mismatch with out= tensor variant.*method all"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"right_size": Control({"size": 2}, workaround="Give `out` the shape of the result.")},
)
