from relapse import Control, CudaRange, Raises, Releases, regression

test_layer_norm = regression(
    issue=182217,
    also=183369,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises(
            "AssertionError", "ephemeral: intermediate_offsets_or_lengths", during="normalize"
        ),
        "2.10.0": Raises("IndexError", inside="issue_guard", during="normalize"),
    },
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "made_outside": Control(
            {"made_inside": False},
            workaround="Make the jagged tensor outside, and pass it in.",
        ),
        "pointwise": {"norm": False},
    },
)
