from relapse import Control, Mismatch, Releases, regression

test_reclassed = regression(
    issue=174050,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(fixed_in="2.11.0"),
    controls={"constructed": Control({"assign": False})},
)
