from relapse import Control, CudaRange, Mismatch, Releases, regression

test_before_iteration = regression(
    issue=146628,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=0, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="its control has not passed under emulation"),
    same_bug_as=198190,
    controls={"out_of_place": Control({"inplace": False})},
)
