from relapse import Releases, Signal, regression

# The numerator must be a float: with `1 / ...`, 2.11.0 stops earlier, on another error in Dynamo.
test_hessian = regression(
    issue=190856,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Signal("SIGSEGV"),
    broken=Releases(fixed_in="2.14.0"),
    slow=True,
    controls={"first_order": {"twice": False}},
)
