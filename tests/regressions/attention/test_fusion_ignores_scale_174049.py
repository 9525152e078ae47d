from relapse import Mismatch, Releases, regression

test_unusual_scale = regression(
    issue=174049,
    layer="inductor",
    fails=Mismatch(pattern=r"of 256 values differ, by up to 0\.75;"),
    broken=Releases(fixed_in="2.12.1"),
    controls={"default_scale": {"divisor": 4.0}},
)
