from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

in_place = CostsAtMost("it needs no more memory than eager", "memory", 1.2)

test_flat_view = regression(
    issue=184542,
    disputed="Upstream labels it an enhancement.",
    layer="inductor",
    claims=in_place,
    fails=FailedClaim(in_place.says),
    broken=Releases(fixed_in="2.13.0"),
    controls={"no_view": Control({"through_view": False}, workaround="Index the tensor itself.")},
)
