from relapse import Mismatch, Releases, regression

test_copied_back = regression(
    issue=195451,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("output", aspect="aliasing", compiled="shares memory with input"),
    broken=Releases(),
    controls={"no_copy": {"copy_back": False}},
)
