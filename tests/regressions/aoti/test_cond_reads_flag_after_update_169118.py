from relapse import CudaRange, Mismatch, Releases, regression

test_first_call = regression(
    issue=169118,
    fix=169347,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"no_update": {"update": False}},
)
