from relapse import Mismatch, Releases, regression

test_atan2 = regression(
    issue=185696,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=3.14159, compiled=0),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"nonzero": {"value": 1.0}},
)
