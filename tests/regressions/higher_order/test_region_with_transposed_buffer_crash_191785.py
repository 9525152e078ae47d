from relapse import Control, Raises, Releases, regression

test_two_blocks = regression(
    issue=191785,
    fix=191785,
    layer="dynamo",
    devices="cpu",
    fails=Raises(
        "AssertionError", r"Freevar has no source: node\.op=call_function node\.name=getattr"
    ),
    broken=Releases(since="2.12.0", fixed_in="2.14.0"),
    controls={"method": Control({"as_property": False}, workaround="Write `.t()` for `.T`.")},
)
