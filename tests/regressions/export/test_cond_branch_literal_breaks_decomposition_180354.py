from relapse import Control, CudaRange, Raises, Releases, regression

test_literal_in_branch = regression(
    issue=180354,
    layer="export",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"(?s)use FunctionalTensor on its own.*While executing %cond "),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "factory": Control(
            {"literal": False}, workaround="Make the constant with a factory, such as `torch.ones`."
        )
    },
)
