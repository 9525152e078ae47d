from relapse import Mismatch, Raises, Releases, regression

test_target_above_one = regression(
    issue=193757,
    eager_raises=Raises("RuntimeError", "target should be between 0 and 1"),
    layer="decompositions",
    fails=Mismatch(aspect="raises"),
    broken=Releases(fixed_in="2.16.0"),
    controls={"in_range": {"target": 1.0}},
)
