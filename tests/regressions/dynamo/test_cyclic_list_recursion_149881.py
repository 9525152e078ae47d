from relapse import CudaRange, Raises, Releases, regression

test_list_in_itself = regression(
    issue=149881,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("RecursionError", r"maximum recursion depth.*from user code.* in build"),
    broken=Releases(fixed_in="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"no_cycle": {"cyclic": False}},
)
