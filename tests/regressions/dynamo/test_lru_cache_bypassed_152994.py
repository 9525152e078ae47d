from relapse import Control, CudaRange, Mismatch, Releases, regression

test_shared_buffer = regression(
    issue=152994,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=3),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    disputed="Dynamo warns that it ignores the cache, and the report asks for real support.",
    controls={"unchanged": Control({"change": False})},
)
