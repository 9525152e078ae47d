from relapse import Control, Mismatch, Releases, regression

test_sliced_boundaries = regression(
    issue=182343,
    fix=182344,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(count=3, size=3, largest=1),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "sliced_outside": Control(
            {"slice_inside": False}, workaround="Slice outside the compiled function."
        ),
    },
)
