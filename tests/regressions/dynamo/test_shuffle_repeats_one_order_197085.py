from relapse import Control, CudaRange, Mismatch, Releases, regression

test_distinct_orders = regression(
    issue=197085,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=1),
    broken=Releases(since="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "drawn_outside": Control(
            {"inside": False}, workaround="Shuffle outside the compiled function."
        )
    },
)
