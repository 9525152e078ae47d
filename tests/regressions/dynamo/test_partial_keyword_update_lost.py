from relapse import Control, CudaRange, Mismatch, Releases, regression

test_keyword_replaced = regression(
    issue=None,
    found_from=169010,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "new_partial": Control(
            {"in_place": False}, workaround="Make a new partial with the new keyword."
        )
    },
)
