from relapse import Raises, Releases, regression

test_gradient = regression(
    issue=184980,
    layer="aotautograd",
    fails=Raises("RuntimeError", r"expected type: <class .*AsyncCollectiveTensor"),
    broken=Releases(fixed_in="2.12.1"),
    controls={"waited": {"wait": True}},
)
