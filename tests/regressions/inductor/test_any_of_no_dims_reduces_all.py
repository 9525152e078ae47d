from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_empty_list = regression(
    issue=None,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("AssertionError", r"^size=\[\], stride=\[1\]"),
        "2.10.0": Mismatch(aspect="shape", compiled=()),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"one_dim": {"dims": (0,)}},
)
