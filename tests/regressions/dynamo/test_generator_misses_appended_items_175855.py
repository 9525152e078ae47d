from relapse import Control, Mismatch, Releases, regression

test_worklist = regression(
    issue=175855,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=6, compiled=1),
    broken=Releases(fixed_in="2.10.0"),
    controls={"by_index": Control({"by_index": True}, workaround="Walk the list by index.")},
)
