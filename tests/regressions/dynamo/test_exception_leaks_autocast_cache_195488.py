from relapse import Control, Mismatch, Releases, regression

test_after_error = regression(
    issue=195488,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(),
    controls={"no_error": Control({"fail": False})},
)
