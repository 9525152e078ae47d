from relapse import Control, CudaRange, Raises, Releases, regression

test_zero_dim_index = regression(
    issue=182345,
    layer="export",
    devices=("cpu", "cuda"),
    fails=Raises(
        "GuardOnDataDependentSymNode",
        r"Could not extract specialized integer from data-dependent expression u0",
    ),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"one_dim": Control({"index": [2]}, workaround="Give the index one dimension.")},
)
