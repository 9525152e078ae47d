from relapse import Control, CostsAtMost, FailedClaim, Releases, regression

settles = CostsAtMost("a new float needs no new graph", "recompiles", 1, of="tensor_first")

test_three_values = regression(
    issue=171320,
    layer="aotautograd",
    claims=settles,
    fails=FailedClaim(settles.says),
    broken=Releases(fixed_in="2.13.0"),
    controls={
        "tensor_first": Control(
            {"floats_first": False}, workaround="Multiply the tensor by each float in turn."
        )
    },
)
