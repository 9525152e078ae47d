from relapse import Raises, Releases, regression

test_counting = regression(
    issue=None,
    layer="inductor",
    fails=Raises("RuntimeError", r"Expected index \[2\] to be .*than src \[1\]"),
    broken=Releases(),
    controls={"large_target": {"size": 2}},
)
