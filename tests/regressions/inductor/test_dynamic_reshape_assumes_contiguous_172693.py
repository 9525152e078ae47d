from relapse import Control, CudaRange, Mismatch, Releases, regression

test_strided_input = regression(
    issue=172693,
    fix=173062,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=10, size=12, eager=20, compiled=10),
    broken=Releases(fixed_in="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`.")},
)
