from relapse import Control, CudaRange, Raises, Releases, regression

test_slopes = regression(
    issue=160508,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises(
            "RuntimeError", r"is_enabled\(\) && self\.is_inference\(\) INTERNAL ASSERT"
        ),
        "2.14.0": Raises("Unsupported", r"(?s)Observed exception.*self\.is_inference\(\)"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    same_bug_as=183015,
    controls={"reverse": Control({"forward": False}, workaround="Use `jacrev`.")},
)
