from relapse import CodeLacks, FailedClaim, Releases, regression

test_long_scan = regression(
    issue=190946,
    layer="inductor",
    devices="cuda",
    fails=FailedClaim("no look-back scan is used"),
    broken=Releases(),
    measured_from="2.11.0",
    claims=CodeLacks("no look-back scan is used", "decoupled_lookback"),
    controls={"short": {"length": 100}},
)
