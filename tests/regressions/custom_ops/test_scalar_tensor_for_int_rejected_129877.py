from relapse import Control, CudaRange, Raises, Releases, regression

test_tensor_for_int = regression(
    issue=129877,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("TorchRuntimeError", r"scale\(\) Expected a value of type \W+int\W+ for argument"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"item": Control({"item": True}, workaround="Call `item()` on it.")},
)
