from relapse import Control, Raises, Releases, regression

test_transposed = regression(
    issue=None,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"Error in op: torch\.ops\.aten\.logical_and"),
    broken=Releases(),
    controls={
        "contiguous": Control({"transposed": False}, workaround="Make the tensor contiguous.")
    },
)
