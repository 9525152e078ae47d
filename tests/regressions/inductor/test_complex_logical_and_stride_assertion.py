from relapse import Control, CudaRange, Raises, Releases, regression

test_transposed = regression(
    issue=None,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"Error in op: torch\.ops\.aten\.logical_and"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "contiguous": Control({"transposed": False}, workaround="Make the tensor contiguous.")
    },
)
