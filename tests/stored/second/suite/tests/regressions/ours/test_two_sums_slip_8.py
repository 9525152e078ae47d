from relapse import Mismatch, Raises, Releases, regression

test_present = regression(
    issue=8,
    layer="dynamo",
    fails=(
        Mismatch("total, running", "value", r"4 of 4 values differ, by up to 2; at \[0\]: eager 1"),
        Raises("ValueError", "slipped", during="f"),
    ),
    broken=Releases(),
    controls={"exact": {"slip": 0}},
)
test_mended = test_present.but(
    arguments={"slip": 0},
    fails=Mismatch("total, running", pattern="eager 4, compiled 6$"),
    broken=Releases(fixed_in="2.9.0"),
    controls={"opposite": {"slip": -1e-9}},
)
