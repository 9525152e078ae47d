from relapse import Mismatch, Releases, regression

test_channels_last = regression(
    issue=187173,
    fix=187195,
    layer="decompositions",
    fails=Mismatch(aspect="stride", compiled=(32, 16, 4, 1)),
    broken=Releases(fixed_in="2.14.0"),
    controls={"contiguous": {"channels_last": False}},
)
