from relapse import Mismatch, Needs, Releases, regression

test_three_dimensions = regression(
    issue=183628,
    layer="inductor",
    devices="cpu",
    fails=Mismatch(count=1, size=3, eager=4, compiled=3),
    broken=Releases(),
    measured_from="2.9.0",
    needs=Needs(torch="2.9.0", because="before that, an input with no batch fails to compile"),
    controls={"equal_samples": {"last": 0.1}},
)
