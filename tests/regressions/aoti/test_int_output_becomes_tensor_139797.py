from relapse import Mismatch, Releases, regression

test_int_output = regression(
    issue=139797,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="structure", eager=3, compiled="a tensor"),
    broken=Releases(),
    controls={"tensor": {"as_tensor": True}},
)
