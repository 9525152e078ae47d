from relapse import Control, CudaRange, Mismatch, Releases, regression

test_set_inside = regression(
    issue=None,
    found_from=176851,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(since="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "class": Control(
            {"through_class": True}, workaround="Read the attribute through the class."
        )
    },
)
