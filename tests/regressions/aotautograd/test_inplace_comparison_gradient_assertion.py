from relapse import Control, CudaRange, Raises, Releases, regression

test_greater = regression(
    issue=None,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"isDifferentiableType\(grad\.scalar_type"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_gradient": Control({"requires_grad": False}, workaround="Detach the other operand.")
    },
)
