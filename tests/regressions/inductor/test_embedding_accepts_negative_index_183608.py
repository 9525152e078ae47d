from relapse import Mismatch, Raises, Releases, regression

test_negative_index = regression(
    issue=183608,
    fix=183636,
    layer="inductor",
    eager_raises=Raises("IndexError", "index out of range"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(fixed_in="2.13.0"),
    controls={"past_the_end": {"index": 3}},
)
