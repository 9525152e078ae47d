from relapse import Mismatch, Releases, regression

test_equal_numbers = regression(
    issue=None,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch("float", aspect="dtype"),
    broken=Releases(),
    controls={"plain_function": {"region": False}},
)
