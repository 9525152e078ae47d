from relapse import Control, CudaRange, Raises, Releases, regression

test_constructor = regression(
    issue=183261,
    fix=183337,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("KeyError", "class_type"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"as_subclass": Control({"construct": False}, workaround="Use `as_subclass`.")},
)
