from relapse import Control, FailedClaim, Mismatch, Releases, Returns, regression

test_sixteen_elements = regression(
    issue=177652,
    fix=177994,
    claims=Returns("the draws are those of eager", "as in eager", True),
    layer="inductor",
    fails={
        "2.8.0": FailedClaim("the draws are those of eager"),
        "2.9.0": Mismatch("output", count=12, size=16),
    },
    broken=Releases(fixed_in="2.12.0"),
    controls={
        "contiguous": Control({"transposed": False}, workaround="Make the tensor contiguous.")
    },
)
