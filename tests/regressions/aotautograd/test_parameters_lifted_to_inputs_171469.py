from relapse import Control, CudaRange, FailedClaim, Returns, regression

LIFTED = Returns("1,000 parameters and one argument make 1,001 inputs", "inputs", 1001)
FOLDED = Returns("the argument is the only input", "inputs", 1)

test_lifted = regression(
    issue=171469,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    claims=LIFTED,
    fails=FailedClaim(LIFTED.says),
    broken=(),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    slow=True,
    controls={"ten": Control({"count": 10}, claims=Returns("they make 11", "inputs", 11))},
)

test_folded = test_lifted.but(
    function="folded",
    claims=FOLDED,
    fails=FailedClaim(FOLDED.says),
    controls={"ten": {"count": 10}},
)
