from relapse import CudaRange, Raises, Releases, regression

test_dense_gradient = regression(
    issue=152122,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("Unsupported", r"`aot_eager` failed with aten\._local_scalar_dense"),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"no_grad": {"requires_grad": False}},
)
