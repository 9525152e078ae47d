from relapse import Control, CudaRange, Raises, Releases, regression

test_removed_at_once = regression(
    issue=None,
    found_from=117265,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.11.0": Raises("AssertionError", r"handle\.remove\(\)", inside="call_method"),
        "2.13.0": Raises("AssertionError", r"idx must not be None"),
    },
    broken=Releases(since="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"kept": Control({"remove": False})},
)
