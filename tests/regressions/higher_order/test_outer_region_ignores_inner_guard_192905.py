from relapse import Control, Mismatch, Releases, regression

test_two_layers = regression(
    issue=192905,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch("second", eager=4, compiled=3),
    broken=Releases(since="2.12.0"),
    controls={
        "one_level": Control(
            {"nested": False}, workaround="Mark only the outer function as a region."
        )
    },
)
