from relapse import Raises, Releases, regression

test_accumulator = regression(
    issue=190340,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "initial type fp32 but is re-assigned to fp64"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"int_argument": {"scale": 2}},
)
