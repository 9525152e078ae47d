from relapse import Control, Releases, Signal, regression

test_gradient_of_sgn = regression(
    issue=197067,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Signal("SIGSEGV"),
    broken=Releases(),
    controls={"clone": Control({"clone": True}, workaround="Clone the gradient before the call.")},
)
