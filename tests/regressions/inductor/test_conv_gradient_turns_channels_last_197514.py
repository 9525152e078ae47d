from relapse import Control, CudaRange, Mismatch, Releases, regression

test_forced_layout = regression(
    issue=197514,
    fix=198120,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="stride", compiled=(48, 1, 12, 3)),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "no_layout_optimization": Control(
            {"optimize": False}, workaround="Turn `layout_optimization` off."
        )
    },
)
