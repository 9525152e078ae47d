from relapse import Control, Mismatch, Releases, regression

test_convnext_head = regression(
    issue=None,
    layer="inductor",
    devices="cpu",
    fails=Mismatch(count=80, size=80, compiled=0),
    broken=Releases(fixed_in="2.12.0"),
    controls={
        "contiguous": Control(
            {"channels_last": False}, workaround="Make the pooled input contiguous."
        )
    },
)
