from relapse import Control, Mismatch, Releases, regression

test_second_call = regression(
    issue=192604,
    fix=192604,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager="-inf", compiled="inf"),
    broken=Releases(fixed_in="2.15.0"),
    controls={"other_first_value": Control({"first": 1.0})},
)
