from relapse import Control, Raises, Releases, regression

test_trigamma = regression(
    issue=None,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"output has alias annotations: aten::polygamma_"),
    broken=Releases(),
    controls={
        "out_of_place": Control({"inplace": False}, workaround="Use `polygamma`, out of place.")
    },
)
