from relapse import Control, Mismatch, Releases, regression

test_strided_input = regression(
    issue=None,
    layer="inductor",
    devices="cpu",
    fails=Mismatch(count=4, size=16, eager=2, compiled=0),
    broken=Releases(since="2.16.0"),
    controls={
        "plain_add": Control({"foreach": False}, workaround="Use `add_` on each tensor."),
        "row": {"column": False},
    },
)
