from relapse import Control, CudaRange, Mismatch, Releases, regression

test_alpha = regression(
    issue=184415,
    fix=184421,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=0.75, compiled=0),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "add": Control({"subtract": False}, workaround="Use `_foreach_add`, with `alpha` negated.")
    },
)
