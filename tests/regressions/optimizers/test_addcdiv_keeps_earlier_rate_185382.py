from relapse import Control, CudaRange, Mismatch, Releases, regression

test_third_step = regression(
    issue=185382,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-0.34375, compiled=-0.09375),
    broken=Releases(since="2.13.0", fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "tensor_rate": Control({"item": False}, workaround="Keep the step size as a tensor.")
    },
)
