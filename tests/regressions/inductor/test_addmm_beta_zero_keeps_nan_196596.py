from relapse import Mismatch, Releases, regression

test_one_row = regression(
    issue=196596,
    layer="decompositions",
    fails=Mismatch(eager=4, compiled="nan"),
    broken=Releases(since="2.14.0", fixed_in="2.16.0"),
    controls={"two_rows": {"rows": 2}},
)
