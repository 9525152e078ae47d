from relapse import CostsAtMost, FailedClaim, Releases, regression

runs = CostsAtMost("it runs nearly as fast as cumsum", "run-time", 3, of="cumsum")
compiles = CostsAtMost("it compiles nearly as fast as cumsum", "compile-time", 2, of="cumsum")

test_run_time = regression(
    issue=136263,
    layer="aotautograd",
    claims=runs,
    fails=FailedClaim(runs.says),
    broken=Releases(fixed_in="2.12.0"),
    controls={"cumsum": {"scan": "cumsum"}},
)
test_compile_time = test_run_time.but(claims=compiles, fails=FailedClaim(compiles.says))
