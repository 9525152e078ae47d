from relapse import Raises, Releases, regression

test_reset_statistics = regression(
    issue=156167,
    layer="export",
    fails=Raises("KeyError", r"L__self___norm.running_mean"),
    broken=Releases(fixed_in="2.10.0"),
    controls={"not_called": {"calls": False}},
)
