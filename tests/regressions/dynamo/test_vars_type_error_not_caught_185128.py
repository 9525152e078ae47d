from relapse import Control, Raises, Releases, regression

test_two_arguments = regression(
    issue=185128,
    fix=185128,
    layer="dynamo",
    devices="cpu",
    fails=Raises("AssertionError", inside="call_vars"),
    broken=Releases(since="2.9.0", fixed_in="2.14.0"),
    graphless=True,
    controls={"other_builtin": Control({"builtin": dir})},
)
