from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_past_the_view = regression(
    issue=140171,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("RuntimeError", r"as_strided_scatter: .* out of bounds for storage"),
        "2.15.0": Mismatch("output, base"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"inside_the_view": {"offset": 0}},
)
