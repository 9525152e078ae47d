from relapse import Mismatch, Releases, regression

test_flip_after_index_put = regression(
    issue=198270,
    layer="inductor",
    fails=Mismatch(count=16, size=32, eager=76, compiled=138),
    broken=Releases(fixed_in="2.15.0"),
    controls={"no_index_put": {"indexed": False}},
)
