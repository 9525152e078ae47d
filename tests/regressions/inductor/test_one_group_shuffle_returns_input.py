from relapse import Mismatch, Releases, regression

test_one_group = regression(
    issue=None,
    found_from=197109,
    layer="decompositions",
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    controls={"two_groups": {"groups": 2}},
)
