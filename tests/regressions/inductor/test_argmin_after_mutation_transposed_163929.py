from relapse import Mismatch, Releases, regression

test_mutated_then_transposed = regression(
    issue=163929,
    fix=183655,
    also=(174073, 183082, 183894),
    layer="inductor",
    fails=Mismatch(eager=4, compiled=1),
    broken=Releases(fixed_in="2.13.0"),
    controls={"not_transposed": {"transpose": False}},
)
