from relapse import Control, Raises, Releases, regression

test_greater = regression(
    issue=None,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"isDifferentiableType\(grad\.scalar_type"),
    broken=Releases(),
    controls={
        "no_gradient": Control({"requires_grad": False}, workaround="Detach the other operand.")
    },
)
