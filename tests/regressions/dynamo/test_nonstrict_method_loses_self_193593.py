from relapse import Raises, Releases, regression

test_method = regression(
    issue=193593,
    fix=193593,
    layer="dynamo",
    fails=Raises("TypeError", r"apply\(\) missing 1 required positional argument"),
    broken=Releases(fixed_in="2.15.0"),
    controls={"plain_call": {"nonstrict": False}},
)
