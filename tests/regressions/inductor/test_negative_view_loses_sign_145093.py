from relapse import Control, CudaRange, Mismatch, Releases, regression

test_imaginary_part_of_conjugate = regression(
    issue=145093,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=2, eager=-2, compiled=2),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "resolved": Control(
            {"resolve": True}, workaround="Call `resolve_neg()` on the input first."
        )
    },
)
