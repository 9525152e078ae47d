from relapse import Mismatch, Releases, regression

test_heads_and_positions_swapped = regression(
    issue=195320,
    fix=195383,
    layer="inductor",
    fails=Mismatch(size=256, largest=1.86),
    broken=Releases(fixed_in="2.15.0"),
    controls={"plain_transpose": {"order": (0, 1, 3, 2)}},
)
