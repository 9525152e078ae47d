from relapse import Mismatch, Releases, regression

test_straight_through = regression(
    issue=186303,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(count=3, eager=1, compiled=0),
    broken=Releases(),
    controls={"without_vmap": {"batched": False}},
)
