from relapse import Control, CudaRange, Mismatch, Releases, regression

test_second_use = regression(
    issue=191821,
    fix=192006,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(since="2.12.0", fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"inlined": Control({"region": False})},
)
