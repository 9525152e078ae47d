from relapse import Impact, Raises, Releases, regression

test_disabled_call = regression(
    issue=166176,
    fix=166040,
    impact=Impact("release", "2.9.1", "https://github.com/pytorch/pytorch/issues/167476"),
    layer="dynamo",
    devices="cpu",
    fails=Raises("KeyError", r"^\d+\n.*opaque"),
    broken=Releases(fixed_in="2.9.1"),
    controls={"not_resumed": {"resumed": False}},
)
