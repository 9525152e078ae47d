from relapse import Impact, Raises, Releases, regression

test_gradient = regression(
    issue=184980,
    impact=Impact("project", "torchtitan", "https://github.com/pytorch/pytorch/pull/179522"),
    layer="aotautograd",
    fails=Raises("RuntimeError", r"expected type: <class .*AsyncCollectiveTensor"),
    broken=Releases(fixed_in="2.12.0"),
    controls={"waited": {"wait": True}},
)
