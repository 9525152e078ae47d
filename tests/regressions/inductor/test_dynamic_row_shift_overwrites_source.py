from relapse import Control, Mismatch, Releases, regression

test_shift_down = regression(
    issue=None,
    found_from=197829,
    layer="inductor",
    fails=Mismatch(count=32, size=64, eager=32, compiled=0),
    broken=Releases(),
    controls={"up": Control({"source": slice(1, None), "target": slice(None, -1)})},
)
