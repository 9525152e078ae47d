from relapse import Control, CudaRange, Raises, Releases, regression

test_flattened = regression(
    issue=167074,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails={
        "2.9.0": Raises(
            "NotImplementedError", r"aten\.as_strided\.default does not have a sharding strategy"
        ),
        "2.10.0": Raises("RuntimeError", "as_strided not supported with DTensor"),
    },
    broken=Releases(since="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"clone": Control({"clone": True}, workaround="Return a clone of the view.")},
)
