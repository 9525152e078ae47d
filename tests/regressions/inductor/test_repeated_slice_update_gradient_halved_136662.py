from relapse import Mismatch, Releases, regression

test_twice = regression(
    issue=136662,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(pattern=r"2 of 6 values differ.*eager 2, compiled 1$"),
    broken=Releases(fixed_in="2.9.1"),
    controls={"once": {"times": 1}},
)
