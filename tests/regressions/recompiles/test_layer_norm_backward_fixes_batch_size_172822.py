from relapse import CostsAtMost, FailedClaim, Releases, regression

settles = CostsAtMost("a new batch size needs no new graph", "recompiles", 1, of="no_grad")

test_two_sizes = regression(
    issue=172822,
    layer="aotautograd",
    claims=settles,
    fails=FailedClaim(settles.says),
    broken=Releases(fixed_in="2.11.0"),
    controls={"no_grad": {"requires_grad": False}},
)
