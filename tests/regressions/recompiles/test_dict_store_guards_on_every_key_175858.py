from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

settles = CostsAtMost("a key that is never read needs no new graph", "recompiles", 1, of="returned")

test_unread_key = regression(
    issue=175858,
    disputed="Upstream labels it a request for a feature.",
    layer="dynamo",
    claims=settles,
    fails=FailedClaim(settles.says),
    broken=Releases(),
    controls={
        "returned": Control({"stores": False}, workaround="Return the value, and store it outside.")
    },
)
