from relapse import Control, Impact, Raises, Releases, regression

test_settings = regression(
    issue=115122,
    also=149970,
    impact=Impact(
        "model",
        "T5 and DeepSeek-VL2, as they generate",
        "https://github.com/pytorch/pytorch/issues/115122",
    ),
    layer="dynamo",
    fails=Raises("Unsupported", r"copy\.deepcopy"),
    broken=Releases(fixed_in="2.12.0"),
    controls={
        "not_copied": Control({"copied": False}, workaround="Copy outside the compiled function.")
    },
)
