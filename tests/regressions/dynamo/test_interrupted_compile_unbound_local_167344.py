from relapse import Impact, Raises, Releases, regression

test_exit = regression(
    issue=167344,
    impact=Impact("release", "2.9.1", "https://github.com/pytorch/pytorch/issues/167476"),
    layer="dynamo",
    fails=Raises("UnboundLocalError", r"local variable 'tracer_output'"),
    broken=Releases(since="2.9.0", fixed_in="2.9.1"),
    controls={"no_exit": {"exits": False}},
)
