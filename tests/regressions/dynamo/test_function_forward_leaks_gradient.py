from relapse import Mismatch, Releases, regression

test_input_without_gradient = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=1, compiled=6),
    broken=Releases(),
    controls={"input_with_gradient": {"input_has_gradient": True}},
)
