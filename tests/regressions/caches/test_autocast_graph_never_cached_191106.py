from relapse import Control, FailedClaim, Releases, Returns, regression

test_second_run = regression(
    issue=191106,
    claims=Returns("the second run hits the cache", "hits", 1),
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the second run hits the cache"),
    broken=Releases(since="2.12.1", fixed_in="2.14.1"),
    controls={
        "entered_outside": Control(
            {"inside": False}, workaround="Enter autocast outside the compiled function."
        )
    },
)
