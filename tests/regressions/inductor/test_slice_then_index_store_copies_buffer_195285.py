from relapse import CostsAtMost, FailedClaim, Releases, regression

in_place = CostsAtMost("it needs no more memory than eager", "memory", 1.2)

test_both_updates = regression(
    issue=195285,
    disputed="Upstream labels it an enhancement.",
    layer="inductor",
    claims=in_place,
    fails=FailedClaim(in_place.says),
    broken=Releases(),
    controls={"indices_alone": {"sliced": False}},
)
