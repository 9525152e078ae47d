from relapse import Control, CudaRange, Mismatch, Releases, regression

test_negative_zero = regression(
    issue=189799,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager="inf", compiled="-inf"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "zeros_passed_in": Control(
            {"constant": False}, workaround="Pass the zeros in as an argument."
        )
    },
)
