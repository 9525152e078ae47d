from relapse import Mismatch, Releases, regression

test_channels_last = regression(
    issue=174963,
    fix=175638,
    layer="inductor",
    fails=Mismatch(count=3, size=4, eager=12, compiled=9),
    broken=Releases(since="2.10.0", fixed_in="2.12.0"),
    controls={"contiguous": {"channels_last": False}},
)
