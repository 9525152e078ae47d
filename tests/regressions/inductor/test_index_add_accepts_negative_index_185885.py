from relapse import Mismatch, Raises, Releases, regression

test_negative_index = regression(
    issue=185885,
    layer="inductor",
    disputed="A maintainer would rather have eager wrap the index too.",
    eager_raises=Raises("RuntimeError", "out of bounds"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(),
    controls={"past_the_end": {"index": 3}},
)
