from relapse import Raises, Releases, regression

test_equal = regression(
    issue=None,
    found_from=189189,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("AttributeError", "'complex' object has no attribute 'make_loader'"),
    broken=Releases(),
    controls={"real": {"number": 2.0}},
)
