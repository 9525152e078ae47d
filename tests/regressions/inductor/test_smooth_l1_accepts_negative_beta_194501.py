from relapse import Mismatch, Raises, Releases, regression

test_negative_beta = regression(
    issue=194501,
    eager_raises=Raises("RuntimeError", "negative values for beta"),
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(),
    controls={"positive": {"beta": 1.0}},
)
