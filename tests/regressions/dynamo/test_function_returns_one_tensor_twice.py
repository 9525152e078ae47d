from relapse import Control, Raises, Releases, regression

test_same_tensor = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Raises("AssertionError", inside="handle_saved_tensors_wiring"),
    broken=Releases(since="2.11.0"),
    controls={"copy": Control({"same": False}, workaround="Return a clone as the second result.")},
)
