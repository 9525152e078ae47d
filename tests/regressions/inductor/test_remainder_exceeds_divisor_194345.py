from relapse import Mismatch, Releases, regression

test_large_quotient = regression(
    issue=194345,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(compiled=166.87),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"small_quotient": {"divisor": 2.0**32}},
)
