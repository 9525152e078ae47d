from relapse import Control, Mismatch, Raises, Releases, regression

test_total = regression(
    issue=7,
    layer="dynamo",
    fails=Mismatch("total", pattern=r"^total: 3 of 3 values differ, by up to 1; .* compiled 2$"),
    accepts=Raises("NotImplementedError", "cumsum"),
    broken=Releases(),
    controls={"exact": Control({"slip": 0}, workaround="Add nothing.")},
)
