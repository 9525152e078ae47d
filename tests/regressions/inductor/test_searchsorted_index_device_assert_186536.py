from relapse import Control, Raises, Releases, regression

test_segment_lookup = regression(
    issue=186536,
    layer="inductor",
    devices="cuda",
    fails=Raises("AcceleratorError", "device-side assert triggered"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "sliced_outside": Control(
            {"sliced_outside": True}, workaround="Slice and clone outside the compiled function."
        ),
    },
)
