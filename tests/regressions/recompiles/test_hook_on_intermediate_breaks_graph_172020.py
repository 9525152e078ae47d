from relapse import Raises, Releases, regression

test_hook = regression(
    issue=172020,
    fix=172126,
    disputed="Upstream files this as a missing feature.",
    layer="dynamo",
    fails=Raises("Unsupported", r"Compilation of intermediate hooks requires compiled autograd"),
    broken=Releases(fixed_in="2.11.0"),
    controls={"on_input": {"on_input": True}},
)
