from relapse import CudaRange, Raises, Releases, regression

test_transposed_tensor = regression(
    issue=191337,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises(
        "AssertionError", r"size 3==3, stride 1==4 at dim=0; expected size 4==4, stride 3==1"
    ),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"contiguous": {"transposed": False}},
)
