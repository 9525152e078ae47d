from relapse import Control, Mismatch, Releases, regression

test_second_use = regression(
    issue=191821,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(since="2.12.1", fixed_in="2.14.1"),
    controls={"inlined": Control({"region": False})},
)
