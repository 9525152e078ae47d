from relapse import Control, CudaRange, Raises, Releases, regression

test_missing_attribute = regression(
    issue=174166,
    fix=175611,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AttributeError", "'Tensor' object has no attribute 'wrapped'"),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"hasattr": Control({"ask_first": True}, workaround="Ask with `hasattr` first.")},
)
