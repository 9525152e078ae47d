from relapse import Control, Raises, Releases, regression

test_tensor_for_int = regression(
    issue=129877,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("TorchRuntimeError", r"scale\(\) Expected a value of type \W+int\W+ for argument"),
    broken=Releases(),
    controls={"item": Control({"item": True}, workaround="Call `item()` on it.")},
)
