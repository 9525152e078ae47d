from relapse import Control, CudaRange, Raises, Releases, regression

test_through_contiguous = regression(
    issue=198100,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("IndexError", "list index out of range", inside="produce_guards_verbose"),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "out_of_place": Control({"inplace": False}, workaround="Use `unsqueeze`, out of place.")
    },
)
