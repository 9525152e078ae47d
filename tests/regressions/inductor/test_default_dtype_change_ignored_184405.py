from relapse import Control, CudaRange, Mismatch, Releases, regression

test_changed_between_calls = regression(
    issue=184405,
    fix=184500,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="dtype", eager="torch.float64", compiled="torch.float32"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "explicit_dtype": Control(
            {"explicit": True}, workaround="Pass `dtype=torch.get_default_dtype()`."
        )
    },
)
