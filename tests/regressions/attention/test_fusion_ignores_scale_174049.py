from relapse import Mismatch, Releases, regression

test_unusual_scale = regression(
    issue=174049,
    fix=174361,
    layer="inductor",
    fails=Mismatch(size=256, largest=0.75),
    broken=Releases(fixed_in="2.12.0"),
    controls={"default_scale": {"divisor": 4.0}},
)
