from relapse import Control, CudaRange, Mismatch, Releases, regression

test_sliced_boundaries = regression(
    issue=182343,
    fix=182344,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(count=3, size=3, largest=1),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "sliced_outside": Control(
            {"slice_inside": False}, workaround="Slice outside the compiled function."
        ),
    },
)
