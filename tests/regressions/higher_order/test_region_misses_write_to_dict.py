from relapse import Mismatch, Releases, regression

test_write_between_calls = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=6, compiled=4),
    broken=Releases(since="2.12.0"),
    controls={"plain_function": {"region": False}},
)
