from relapse import CostsAtMost, FailedClaim, Impact, Releases, regression

whole = CostsAtMost("a nested key adds no graph break", "graph-breaks", 1, of="flat_key")

test_nested_key = regression(
    issue=146798,
    impact=Impact("project", "ParaAttention", "https://github.com/pytorch/pytorch/issues/146798"),
    layer="dynamo",
    claims=whole,
    fails=FailedClaim(whole.says),
    broken=Releases(fixed_in="2.14.0"),
    controls={"flat_key": {"nested": False}},
)
