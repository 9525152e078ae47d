from relapse import Mismatch, Releases, regression

test_tenths = regression(
    issue=197895,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=9, compiled=10),
    broken=Releases(),
    controls={"exact_width": {"width": 0.125}},
)
