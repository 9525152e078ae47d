from relapse import Mismatch, Releases, regression

test_infinity = regression(
    issue=187354,
    also=187332,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager="nan", compiled="inf"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"finite": {"value": 1.0}},
)
