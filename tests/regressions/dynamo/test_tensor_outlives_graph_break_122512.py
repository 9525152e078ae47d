from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

frees = CostsAtMost("it needs no more memory than eager", "memory", 1.2)

test_peak = regression(
    issue=122512,
    layer="dynamo",
    claims=frees,
    fails=FailedClaim(frees.says),
    broken=Releases(),
    controls={"no_break": Control({"breaks": False}, workaround="Remove the graph break.")},
)
