from relapse import Raises, Releases, regression

test_already_subclass = regression(
    issue=167635,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"invalid class type .*Tagged"),
    broken=Releases(fixed_in="2.11.0"),
    controls={"plain_input": {"tagged": False}},
)
