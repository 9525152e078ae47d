from relapse import Mismatch, Releases, regression

test_backward_tests_for_none = regression(
    issue=118396,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=2, compiled=3),
    broken=Releases(),
    controls={"both_outputs_used": {"uses_both": True}},
)
