from relapse import Control, CudaRange, Raises, Releases, regression

test_count = regression(
    issue=176067,
    fix=176390,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("UserError", r"(?s)Could not extract specialized integer.*x\.new_tensor"),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"function": Control({"method": False}, workaround="Use `torch.tensor`.")},
)
