from relapse import Control, CudaRange, Mismatch, Releases, regression

test_leaf_then_computed = regression(
    issue=None,
    found_from=197811,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"never_a_leaf": Control({"leaf_first": False})},
)
