from relapse import Control, CudaRange, Mismatch, Releases, regression

test_ones = regression(
    issue=174595,
    fix=174595,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=True, compiled=False),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "pinned_outside": Control(
            {"inside": False}, workaround="Pin it outside the compiled function."
        )
    },
)
