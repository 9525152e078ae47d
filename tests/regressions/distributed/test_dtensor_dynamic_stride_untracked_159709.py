from relapse import CudaRange, Raises, Releases, regression

test_three_dims = regression(
    issue=159709,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("RuntimeError", r"s\d+\*s\d+ .*is not tracked with proxy"),
        "2.9.0": Raises(
            "RuntimeError", r"Sharding propagation failed for Op\(op=aten\.add\.Tensor"
        ),
    },
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"no_grad": {"requires_grad": False}},
)
