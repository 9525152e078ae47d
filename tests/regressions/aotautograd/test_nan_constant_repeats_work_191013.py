from relapse import FailedClaim, Impact, Releases, Returns, regression

once = Returns("the shared work is done once", "calls", 1)

test_two_projections = regression(
    issue=191013,
    impact=Impact("project", "torchao", "https://github.com/pytorch/ao/pull/4654"),
    layer="aotautograd",
    claims=once,
    fails=FailedClaim(once.says),
    broken=Releases(fixed_in="2.14.0"),
    controls={"infinity": {"fill": "inf"}},
)
