from relapse import Control, Mismatch, Releases, regression

test_left_columns = regression(
    issue=161115,
    fix=184050,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(size=64),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "contiguous": Control({"contiguous": True}, workaround="Make the view contiguous first."),
    },
)
