from relapse import Raises, Releases, regression

test_sparse_grad = regression(
    issue=154161,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("IndexError", inside="is_stride_dynamic", during="accumulate"),
    broken=Releases(),
    controls={"dense": {"sparse": False}},
)
