from relapse import Control, Mismatch, Releases, regression

test_type_of_event = regression(
    issue=189145,
    fix=189145,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=1, compiled=-1),
    broken=Releases(since="2.12.0", fixed_in="2.14.0"),
    controls={"plain_class": Control({"is_event": False})},
)
