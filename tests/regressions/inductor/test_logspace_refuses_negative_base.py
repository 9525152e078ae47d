from relapse import Raises, Releases, regression

test_negative_base = regression(
    issue=None,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Raises("NotImplementedError", inside="logspace"),
    broken=Releases(),
    controls={"positive": {"base": 2}},
)
