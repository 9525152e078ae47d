from relapse import Control, CudaRange, Raises, Releases, regression

test_copy = regression(
    issue=193933,
    fix=193969,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("NameError", r"name '__subclass_Tensor_"),
    broken=Releases(since="2.11.0", fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"clone": Control({"clone": True}, workaround="Use `clone`.")},
)
