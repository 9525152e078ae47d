from relapse import CostsAtMost, FailedClaim, Impact, Releases, regression

whole = CostsAtMost("is_inference adds no graph break", "graph-breaks", 1, of="is_complex")

test_branch = regression(
    issue=135439,
    impact=Impact("project", "torchtune", "https://github.com/pytorch/pytorch/issues/135439"),
    disputed="Dynamo now breaks the graph here on purpose.",
    layer="dynamo",
    claims=whole,
    fails=FailedClaim(whole.says),
    broken=Releases(),
    controls={"is_complex": {"question": "is_complex"}},
)
