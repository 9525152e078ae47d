from relapse import Control, CudaRange, Raises, Releases, regression

test_hessians = regression(
    issue=183015,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises(
            "RuntimeError", r"is_enabled\(\) && self\.is_inference\(\) INTERNAL ASSERT"
        ),
        "2.14.0": Raises(
            "Unsupported", r"Observed exception.*call_function <function _autograd_grad"
        ),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    same_bug_as=160508,
    controls={"reverse": Control({"forward": False}, workaround="Use `jacrev(jacrev(f))`.")},
)
