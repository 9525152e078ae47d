from relapse import Control, CudaRange, Mismatch, Releases, regression

test_after_list = regression(
    issue=152262,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=4),
    broken=Releases(fixed_in="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "comprehension": Control({"loop": True}, workaround="Consume the iterator in a loop.")
    },
)
