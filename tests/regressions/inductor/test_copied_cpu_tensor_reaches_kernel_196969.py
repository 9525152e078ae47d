from relapse import Raises, Releases, regression

test_returned_too = regression(
    issue=196969,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "invalid argument|cpu tensor", during="translation"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"not_returned": {"return_center": False}},
)
