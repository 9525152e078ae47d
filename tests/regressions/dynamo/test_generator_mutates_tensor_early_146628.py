from relapse import Control, Mismatch, Releases, regression

test_before_iteration = regression(
    issue=146628,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=0, compiled=1),
    broken=Releases(),
    same_bug_as=198190,
    controls={"out_of_place": Control({"inplace": False})},
)
