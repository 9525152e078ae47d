from relapse import Mismatch, Releases, regression

test_twice = regression(
    issue=136662,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=6, eager=2, compiled=1),
    broken=Releases(fixed_in="2.9.1"),
    controls={"once": {"times": 1}},
)
