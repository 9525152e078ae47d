from relapse import Control, CudaRange, Raises, Releases, regression

test_assertion = regression(
    issue=138141,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("UncapturedHigherOrderOpError", "captured completely", during="pool"),
        "2.9.1": Raises("UncapturedHigherOrderOpError", "Assertion failed on symbolic shapes"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "true_of_any_size": {"relies": False},
        "static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`."),
    },
)
