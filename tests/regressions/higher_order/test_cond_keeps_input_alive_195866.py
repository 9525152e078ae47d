from relapse import Control, FailedClaim, Releases, Returns, regression

freed = Returns("the input is freed with its last reference", "freed", True)

test_deleted_input = regression(
    issue=195866,
    layer="dynamo",
    claims=freed,
    fails=FailedClaim(freed.says),
    broken=Releases(since="2.12.0", fixed_in="2.14.0"),
    controls={"no_cond": Control({"cond": False})},
)
