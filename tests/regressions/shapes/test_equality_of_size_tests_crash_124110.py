from relapse import Impact, Raises, Releases, regression

test_two_tests = regression(
    issue=124110,
    layer="dynamo",
    fails=Raises("TypeError", r"unsupported operand type.s. for -: 'StrictGreaterThan'"),
    broken=Releases(fixed_in="2.15.0"),
    controls={"static": {"dynamic": False}},
)

test_plain_bool = test_two_tests.but(
    arguments={"constant": True},
    fails=Raises("TypeError", r"BooleanAtom not allowed in this context"),
    impact=Impact(
        "project",
        "Kornia",
        "https://github.com/kornia/kornia/blob/v0.10.0/kornia/geometry/transform/affwarp.py",
    ),
)
