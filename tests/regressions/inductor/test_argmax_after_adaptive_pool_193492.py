from relapse import Control, CudaRange, Mismatch, Releases, regression

test_transposed_input = regression(
    issue=193492,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=15, compiled=27),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"contiguous": Control({"contiguous": True}, workaround="Pass a contiguous input.")},
)
