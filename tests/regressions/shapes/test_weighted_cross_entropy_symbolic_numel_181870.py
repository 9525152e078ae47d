from relapse import Control, CudaRange, Raises, Releases, regression

test_class_weights = regression(
    issue=181870,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises(
        "RuntimeError",
        r"Cannot call numel\(\) on tensor with symbolic sizes",
        inside="cross_entropy",
    ),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "unweighted": {"weighted": False},
        "static": Control(compile={"dynamic": False}, workaround="Compile with `dynamic=False`."),
    },
)
