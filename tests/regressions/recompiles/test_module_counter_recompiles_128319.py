from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

settles = CostsAtMost("a new count needs no new graph", "recompiles", 1, of="plain_object")

test_four_calls = regression(
    issue=128319,
    disputed="Upstream keeps this as the default, and has a setting that changes it.",
    layer="dynamo",
    claims=settles,
    fails=FailedClaim(settles.says),
    broken=Releases(),
    controls={
        "plain_object": Control({"base": object}, workaround="Keep the count in a plain object.")
    },
)
