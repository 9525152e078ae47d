from relapse import Control, FailedClaim, Releases, Returns, regression

compiles = Returns("the call after the count is compiled", "compiled", True)

test_after_counting = regression(
    issue=190286,
    also=140909,
    fix=190287,
    layer="dynamo",
    claims=compiles,
    fails=FailedClaim(compiles.says),
    broken=Releases(fixed_in="2.14.0"),
    graphless=True,
    controls={
        "no_count": Control({"count": False}, workaround="Count on a copy that is not compiled.")
    },
)
