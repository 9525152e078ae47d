from relapse import Control, CudaRange, Mismatch, Releases, regression

test_floats = regression(
    issue=174386,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("all_nan", eager=True, compiled=False),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "full_like": Control(
            {"empty": False}, workaround="Fill the tensor yourself, with `full_like`."
        )
    },
)
