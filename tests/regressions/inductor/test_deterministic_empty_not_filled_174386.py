from relapse import Control, Mismatch, Releases, regression

test_floats = regression(
    issue=174386,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("all_nan", eager=True, compiled=False),
    broken=Releases(),
    controls={
        "full_like": Control(
            {"empty": False}, workaround="Fill the tensor yourself, with `full_like`."
        )
    },
)
