from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

settles = CostsAtMost("a new length needs no new graph", "recompiles", 1, of="shorter_first")

test_two_lengths = regression(
    issue=157921,
    disputed="Upstream closed it, and chose to keep the change that caused it.",
    layer="aotautograd",
    claims=settles,
    fails=FailedClaim(settles.says),
    broken=Releases(),
    controls={
        "shorter_first": Control(
            {"first": 7}, workaround="Make the first call with a shorter slice."
        )
    },
)
