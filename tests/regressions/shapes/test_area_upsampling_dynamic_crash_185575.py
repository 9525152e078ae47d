from relapse import Raises, Releases, regression

test_doubled = regression(
    issue=185575,
    layer="inductor",
    fails=Raises("TypeError", r"cannot determine truth value of Relational.*> 25"),
    broken=Releases(fixed_in="2.14.0"),
    controls={"static": {"dynamic": False}},
)
