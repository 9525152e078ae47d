from relapse import Control, Mismatch, Releases, regression

test_setter = regression(
    issue=176599,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=2),
    broken=Releases(fixed_in="2.12.1"),
    controls={"method": Control({"assign": False}, workaround="Call the setter as a method.")},
)
