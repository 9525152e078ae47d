from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_three_dims = regression(
    issue=177630,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="raises"),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    eager_raises=Raises("RuntimeError", "expected scalar type|same dtype"),
    controls={"two_dims": {"batch": ()}},
)
