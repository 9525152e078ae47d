from relapse import Control, CudaRange, Mismatch, Releases, regression

test_gradient_of_matrix = regression(
    issue=182012,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch("matrix.grad", count=6, size=9, eager=1, compiled=0),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "sum_outside": Control(
            {"sum_inside": False}, workaround="Take the sum outside the compiled function."
        )
    },
)
