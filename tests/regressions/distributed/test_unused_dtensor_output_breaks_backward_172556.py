from relapse import Control, CudaRange, Raises, Releases, regression

test_unused_output = regression(
    issue=172556,
    also=173123,
    disputed="It was closed with a clearer message, which advises detaching the output.",
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises(
        "RuntimeError", r"Expected (metadata: \(DTensorSpec|a DTensor tangent)", during="backward"
    ),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"detached": Control({"detach": True}, workaround="Detach the unused output.")},
)
