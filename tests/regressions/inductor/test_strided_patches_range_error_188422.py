from relapse import Impact, Raises, Releases, regression

test_patches = regression(
    issue=188422,
    also=(188323, 188423),
    fix=190965,
    impact=Impact("model", "SegFormer", "https://github.com/pytorch/pytorch/issues/188422"),
    layer="inductor",
    fails=Raises("ValueRangeError", r"Invalid ranges \[0:-1\]"),
    broken=Releases(since="2.13.0", fixed_in="2.14.0"),
    controls={"stride_one": {"strided": False}},
)
