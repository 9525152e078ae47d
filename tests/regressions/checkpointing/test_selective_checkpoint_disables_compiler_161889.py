from relapse import Control, FailedClaim, Releases, Returns, regression

test_compiled = regression(
    issue=161889,
    graphless=True,
    claims=Returns("the function is compiled", "graphs", 1),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the function is compiled"),
    broken=Releases(fixed_in="2.10.0"),
    controls={"full": Control({"selective": False}, workaround="Checkpoint the whole region.")},
)
