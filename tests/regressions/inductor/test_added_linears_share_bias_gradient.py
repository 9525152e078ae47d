from relapse import Control, CudaRange, Mismatch, Releases, regression

test_accumulated = regression(
    issue=None,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=16, compiled=24),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_autocast": {"autocast": False},
        "aot_eager": Control(compile={"backend": "aot_eager"}),
    },
)
