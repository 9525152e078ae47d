from relapse import CudaRange, Raises, Releases, regression

test_transposed = regression(
    issue=None,
    found_from=191337,
    same_bug_as=191337,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"expected size 2==2, stride 1==2 at dim=0", during="reset"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"same_strides": {"transposed": False}},
)
