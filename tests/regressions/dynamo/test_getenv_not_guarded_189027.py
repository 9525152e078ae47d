from relapse import Control, Mismatch, Releases, regression

test_changed_variable = regression(
    issue=189027,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch("second", eager=3, compiled=2),
    broken=Releases(since="2.9.0"),
    controls={"environ": Control({"getenv": False}, workaround="Read `os.environ` itself.")},
)
