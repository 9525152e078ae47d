from relapse import CudaRange, Raises, Releases, regression

test_counter = regression(
    issue=172088,
    fix=177095,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"___get_torch_function_mode_stack_at\(0\)\.calls == "),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"counts_one_function": {"only_sin": True}},
)
