from relapse import FailedClaim, Releases, Returns, regression

test_rate_reduced = regression(
    issue=163093,
    claims=Returns("the step is compiled once", "graphs", 1),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the step is compiled once"),
    broken=Releases(fixed_in="2.10.0"),
    controls={"rate_kept": {"patience": 5}},
)
