from relapse import Control, CudaRange, Mismatch, Releases, regression

test_reclassed = regression(
    issue=174050,
    fix=174761,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(fixed_in="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"constructed": Control({"assign": False})},
)
