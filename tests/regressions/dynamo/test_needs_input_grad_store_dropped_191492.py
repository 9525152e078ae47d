from relapse import Control, Mismatch, Releases, regression

test_store_in_forward = regression(
    issue=191492,
    fix=191492,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=3, compiled=2),
    broken=Releases(since="2.13.0", fixed_in="2.14.0"),
    controls={"read_only": Control({"store": False})},
)
