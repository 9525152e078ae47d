from relapse import Raises, Releases, regression

test_returned = regression(
    issue=174124,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"was invalid, but is output", during="track"),
    broken=Releases(),
    controls={"not_returned": {"outputs": 1}},
)
