from relapse import Control, CudaRange, Raises, Releases, regression

test_segment_lookup = regression(
    issue=186536,
    layer="inductor",
    devices="cuda",
    fails=Raises("AcceleratorError", "device-side assert triggered"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "sliced_outside": Control(
            {"sliced_outside": True}, workaround="Slice and clone outside the compiled function."
        ),
    },
)
