from relapse import Mismatch, Releases, regression

test_same_dict_twice = regression(
    issue=111562,
    also=93722,
    layer="dynamo",
    devices="cpu",
    fails=Mismatch(eager=5, compiled=1),
    broken=Releases(),
    controls={"shared_from_the_start": {"distinct_first": False}},
)
