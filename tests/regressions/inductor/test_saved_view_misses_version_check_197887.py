from relapse import Mismatch, Raises, Releases, regression

test_input_changed_before_backward = regression(
    issue=197887,
    eager_raises=Raises("RuntimeError", "modified by an inplace operation"),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(),
    controls={"elementwise": {"matmul": False}},
)
