from relapse import Control, CudaRange, Mismatch, Releases, regression

test_padding = regression(
    issue=169602,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=12, compiled=10),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "positive_dividend": Control({"negate": False}, workaround="Write `(4 - n % 4) % 4`.")
    },
)
