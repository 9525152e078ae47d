from relapse import CodeLacks, CudaRange, FailedClaim, Releases, regression

test_long_scan = regression(
    issue=190946,
    fix=191714,
    layer="inductor",
    devices="cuda",
    fails=FailedClaim("no look-back scan is used"),
    broken=Releases(fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    claims=CodeLacks("no look-back scan is used", "decoupled_lookback"),
    controls={"short": {"length": 100}},
)
