from relapse import Mismatch, Releases, regression

test_target_then_prediction = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=3, compiled=1),
    broken=Releases(since="2.13.0"),
    controls={"prediction_first": {"target_first": False}},
)
