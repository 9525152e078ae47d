from relapse import CudaRange, Raises, Releases, regression

test_sparse_grad = regression(
    issue=154161,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("IndexError", inside="is_stride_dynamic", during="accumulate"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="it needs sparse tensors"),
    controls={"dense": {"sparse": False}},
)
