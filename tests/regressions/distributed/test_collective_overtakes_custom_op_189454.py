from relapse import Impact, Mismatch, Releases, regression

test_two_gathers = regression(
    issue=189454,
    impact=Impact("project", "torchcomms", "https://github.com/meta-pytorch/torchcomms/pull/3095"),
    layer="inductor",
    fails=Mismatch("rank 0, rank 1", count=1, size=2, eager=1, compiled=10),
    broken=Releases(since="2.14.0"),
    controls={"dependent": {"independent": False}},
)
