from relapse import Mismatch, Raises, Releases, regression

test_empty_list = regression(
    issue=None,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("AssertionError", r"^size=\[\], stride=\[1\]"),
        "2.10.0": Mismatch(aspect="shape", compiled=()),
    },
    broken=Releases(),
    controls={"one_dim": {"dims": (0,)}},
)
