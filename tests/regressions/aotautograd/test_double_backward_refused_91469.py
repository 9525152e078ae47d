from relapse import Impact, Raises, Releases, regression

test_force = regression(
    issue=91469,
    disputed="Upstream treats this as a missing feature, and says so in the error.",
    impact=Impact("project", "MatGL", "https://github.com/materialyzeai/matgl/pull/784"),
    layer="aotautograd",
    fails=Raises("RuntimeError", r"does not currently support double backward"),
    broken=Releases(),
    controls={"dynamo_alone": {"backend": "eager"}},
)
