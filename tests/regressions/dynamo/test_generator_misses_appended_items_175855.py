from relapse import Control, CudaRange, Mismatch, Releases, regression

test_worklist = regression(
    issue=175855,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=6, compiled=1),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"by_index": Control({"by_index": True}, workaround="Walk the list by index.")},
)
