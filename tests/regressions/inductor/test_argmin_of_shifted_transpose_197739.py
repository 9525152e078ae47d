from relapse import Mismatch, Releases, regression

test_pointwise_after_transpose = regression(
    issue=197739,
    layer="inductor",
    fails=Mismatch(eager=1, compiled=2),
    broken=Releases(fixed_in="2.15.0"),
    controls={"not_transposed": {"transpose": False}},
)
