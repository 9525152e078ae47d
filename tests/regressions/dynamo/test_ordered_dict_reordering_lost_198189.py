from relapse import Control, CudaRange, Mismatch, Releases, regression

test_move_to_end = regression(
    issue=198189,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager="ba", compiled="ab"),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "reinsert": Control({"reinsert": True}, workaround="Pop the key and insert it again.")
    },
)
