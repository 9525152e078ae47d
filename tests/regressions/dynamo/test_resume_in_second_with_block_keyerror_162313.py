from relapse import CudaRange, Raises, Releases, regression

test_both_branches = regression(
    issue=162313,
    fix=162318,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("KeyError", r"^\d+\n.*graph_break"),
    broken=Releases(fixed_in="2.9.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"one_branch": {"flags": (True, True)}},
)
