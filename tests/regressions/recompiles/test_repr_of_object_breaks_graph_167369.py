from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

whole = CostsAtMost("repr adds no graph break", "graph-breaks", 1, of="method")

test_builtin = regression(
    issue=167369,
    fix=167372,
    layer="dynamo",
    claims=whole,
    fails=FailedClaim(whole.says),
    broken=Releases(fixed_in="2.10.0"),
    controls={
        "method": Control({"builtin": False}, workaround="Call the `__repr__` method itself.")
    },
)
