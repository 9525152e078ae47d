from relapse import Mismatch, Releases, regression

test_2_pow_40 = regression(
    issue=126537,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(compiled=2.14748e9),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"fits_int32": {"power": 20}},
)
