from relapse import Raises, Releases, regression

test_catch_all = regression(
    issue=194323,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AttributeError", "'Lenient' has no attribute '__tensor_flatten__'"),
    broken=Releases(),
    controls={"no_getattr": {"lenient": False}},
)
