from relapse import Mismatch, Releases, regression

test_channels_last = regression(
    issue=183770,
    fix=179837,
    also=179442,
    layer="decompositions",
    fails=Mismatch(aspect="stride", compiled=(50, 25, 5, 1)),
    broken=Releases(fixed_in="2.13.0"),
    controls={"contiguous": {"channels_last": False}},
)
