from relapse import CudaRange, Raises, Releases, regression

test_second_float = regression(
    issue=196227,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises(
        "AttributeError", "'float' object has no attribute 'meta'", during="DistributedDataParallel"
    ),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"same_float": {"drops": (1.0, 1.0)}},
)
