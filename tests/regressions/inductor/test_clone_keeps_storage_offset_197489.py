from relapse import Mismatch, Releases, regression

test_offset_slice = regression(
    issue=197489,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=0, compiled=1),
    broken=Releases(),
    controls={"no_offset": {"start": 0}},
)
