from relapse import Control, CostsAtMost, FailedClaim, Impact, Releases, regression

shares = CostsAtMost("a new cache needs no new graph", "recompiles", 1, of="unguarded")

test_four_caches = regression(
    issue=166153,
    impact=Impact("release", "2.9.1", "https://github.com/pytorch/pytorch/issues/167476"),
    layer="dynamo",
    claims=shares,
    fails=FailedClaim(shares.says),
    broken=Releases(fixed_in="2.9.1"),
    controls={"unguarded": Control({"default": False}, workaround="Pass `guard=False`.")},
)
