from relapse import Raises, Releases, regression

test_parity = regression(
    issue=197810,
    layer="inductor",
    fails=Raises("AssertionError", r"ToFloat\(False\)"),
    broken=Releases(since="2.10.0"),
    controls={"static": {"dynamic": False}},
)
