from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

settles = CostsAtMost("a new size needs no new graph", "recompiles", 1, of="copied")

test_three_sizes = regression(
    issue=135859,
    layer="dynamo",
    claims=settles,
    fails=FailedClaim(settles.says),
    broken=Releases(fixed_in="2.12.0"),
    controls={"copied": Control({"out": False}, workaround="Copy the result into the tensor.")},
)
