from relapse import Releases, Signal, regression

test_hessian = regression(
    issue=190856,
    layer="inductor",
    fails=Signal("SIGSEGV"),
    broken=Releases(fixed_in="2.14.0"),
    slow=True,
    controls={"first_order": {"twice": False}},
)
