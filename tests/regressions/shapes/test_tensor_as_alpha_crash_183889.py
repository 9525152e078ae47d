from relapse import Control, CudaRange, Raises, Releases, regression

test_alpha = regression(
    issue=183889,
    fix=182660,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("PendingUnbackedSymbolNotFound", r"\{zuf0\}", during="add_scaled"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "multiplied": Control({"as_alpha": False}, workaround="Multiply by the tensor instead.")
    },
)
