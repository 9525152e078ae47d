from relapse import Control, Mismatch, Releases, regression

test_tensor = regression(
    issue=186491,
    fix=186491,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=1, compiled=-1),
    broken=Releases(fixed_in="2.14.0"),
    controls={"plain_class": Control({"custom": False})},
)
