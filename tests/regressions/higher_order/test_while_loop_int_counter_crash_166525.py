from relapse import Control, Raises, Releases, regression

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
    controls={"tensor_counter": Control({"tensor_counter": True}, workaround="Count in a tensor.")},
)
