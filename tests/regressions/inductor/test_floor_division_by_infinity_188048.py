from relapse import Mismatch, Releases, regression

test_infinite_divisor = regression(
    issue=188048,
    fix=188049,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=-0.0),
    broken=Releases(fixed_in="2.14.1"),
    controls={"finite": {"large": 1e30}},
)
