from relapse import Control, CudaRange, Mismatch, Releases, regression

test_list_subclass = regression(
    issue=None,
    found_from=175855,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=6, compiled=3),
    broken=Releases(since="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "generator": Control({"generator": True}, workaround="Give `sum` a generator expression.")
    },
)
