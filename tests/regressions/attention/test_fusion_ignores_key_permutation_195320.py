from relapse import Mismatch, Releases, regression

test_heads_and_positions_swapped = regression(
    issue=195320,
    layer="inductor",
    fails=Mismatch(pattern=r"of 256 values differ, by up to 1\.86;"),
    broken=Releases(fixed_in="2.15.0"),
    controls={"plain_transpose": {"order": (0, 1, 3, 2)}},
)
