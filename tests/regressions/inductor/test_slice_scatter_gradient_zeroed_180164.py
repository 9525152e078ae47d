from relapse import Control, CudaRange, Mismatch, Releases, regression

test_gradient_of_base = regression(
    issue=180164,
    fix=180166,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("base.grad", count=12, size=24, eager=1, compiled=0),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "sum_outside": Control(
            {"sum_inside": False}, workaround="Take the sum outside the compiled function."
        )
    },
)
