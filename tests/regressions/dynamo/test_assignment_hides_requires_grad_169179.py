from relapse import Control, CudaRange, Mismatch, Releases, regression

test_branch = regression(
    issue=169179,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=-1),
    broken=Releases(fixed_in="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "index_put": Control({"inplace": False}, workaround="Use `index_put`, out of place.")
    },
)
