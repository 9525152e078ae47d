from relapse import Control, CudaRange, Raises, Releases, regression

test_int_counter = regression(
    issue=166525,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("AttributeError", "'int' object has no attribute 'meta'"),
        "2.13.0": Raises(
            "AssertionError", "A subgraph argument other than striding has been modified"
        ),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"tensor_counter": Control({"tensor_counter": True}, workaround="Count in a tensor.")},
)
