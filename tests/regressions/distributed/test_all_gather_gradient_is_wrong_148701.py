from relapse import Mismatch, Releases, regression

test_gradient = regression(
    issue=148701,
    layer="aotautograd",
    fails=Mismatch(count=4, size=4, eager=1, compiled=0),
    broken=Releases(fixed_in="2.11.0"),
    controls={"no_wait": {"wait": False}},
)
