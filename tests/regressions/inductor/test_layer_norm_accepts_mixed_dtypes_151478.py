from relapse import Mismatch, Raises, Releases, regression

test_bfloat16_input = regression(
    issue=151478,
    layer="decompositions",
    devices="cuda",
    fails=Mismatch(aspect="raises"),
    broken=Releases(),
    measured_from="2.11.0",
    eager_raises=Raises("RuntimeError", "expected scalar type|weight to be of same shape"),
    controls={"wrong_length": {"weights": 5}},
)
