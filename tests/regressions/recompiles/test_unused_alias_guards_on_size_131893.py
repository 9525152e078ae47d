from relapse import CostsAtMost, FailedClaim, Releases, regression

settles = CostsAtMost("an unused tensor needs no new graph", "recompiles", 1, of="one_name")

test_two_sizes = regression(
    issue=131893,
    layer="dynamo",
    claims=settles,
    fails=FailedClaim(settles.says),
    broken=Releases(fixed_in="2.9.0"),
    controls={"one_name": {"renames": False}},
)
