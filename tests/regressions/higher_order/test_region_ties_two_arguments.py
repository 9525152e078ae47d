from relapse import Control, Mismatch, Releases, regression

test_self_then_cross = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch("second", eager=21, compiled=11),
    broken=Releases(since="2.12.0"),
    controls={
        "distinct_tensors": Control(
            {"repeated": False}, workaround="Pass a clone as the second argument."
        )
    },
)
