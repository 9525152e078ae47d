from relapse import Control, CudaRange, Mismatch, Releases, regression

test_expanded_destination = regression(
    issue=183986,
    fix=184488,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=32, size=32, eager=0, compiled=2),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "allocated_in_full": Control(
            {"rows": 4}, workaround="Allocate the destination at its full size."
        )
    },
)
