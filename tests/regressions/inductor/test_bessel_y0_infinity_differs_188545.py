from relapse import Mismatch, Releases, regression

test_infinity = regression(
    issue=188545,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager="nan", compiled=0),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"finite": {"value": 2.0}},
)
