from relapse import Control, CudaRange, Mismatch, Releases, regression

test_gradient = regression(
    issue=179804,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=100000, compiled="inf"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_outer_autocast": Control(
            {"autocast": False}, workaround="Turn autocast off around the compiled call."
        )
    },
)
