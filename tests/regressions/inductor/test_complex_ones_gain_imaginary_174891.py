from relapse import Mismatch, Releases, regression

test_broadcast_constant = regression(
    issue=174891,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=4, size=8, eager=0, compiled=1),
    broken=Releases(fixed_in="2.12.1"),
    controls={"real": {"real": True}},
)
