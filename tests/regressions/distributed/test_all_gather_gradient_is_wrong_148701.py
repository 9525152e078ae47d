from relapse import Mismatch, Releases, regression

test_gradient = regression(
    issue=148701,
    layer="aotautograd",
    fails=Mismatch(pattern=r"4 of 4 values differ.*eager 1, compiled 0$"),
    broken=Releases(fixed_in="2.11.0"),
    controls={"no_wait": {"wait": False}},
)
