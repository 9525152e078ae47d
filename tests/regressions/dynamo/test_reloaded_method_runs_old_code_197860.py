from relapse import Control, CudaRange, Mismatch, Releases, regression

test_new_code = regression(
    issue=197860,
    fix=198124,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"plain_function": Control({"bound": False})},
)
