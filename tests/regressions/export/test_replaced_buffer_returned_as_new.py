from relapse import Control, Mismatch, Releases, regression

test_previous_value = regression(
    issue=None,
    layer="export",
    devices="cpu",
    fails=Mismatch(eager=0, compiled=2),
    broken=Releases(),
    controls={
        "cloned": Control({"clone": True}, workaround="Clone the buffer before you replace it.")
    },
)
