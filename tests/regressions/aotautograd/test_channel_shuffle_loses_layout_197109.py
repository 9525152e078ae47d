from relapse import Mismatch, Releases, regression

test_channels_last = regression(
    issue=197109,
    layer="decompositions",
    fails=Mismatch(aspect="stride", compiled=(16, 4, 2, 1)),
    broken=Releases(),
    controls={"contiguous": {"channels_last": False}},
)
