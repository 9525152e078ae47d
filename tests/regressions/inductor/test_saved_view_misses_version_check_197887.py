from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_input_changed_before_backward = regression(
    issue=197887,
    eager_raises=Raises("RuntimeError", "modified by an inplace operation"),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"elementwise": {"matmul": False}},
)
