from relapse import Control, Mismatch, Releases, regression

test_negative_zero = regression(
    issue=189799,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager="inf", compiled="-inf"),
    broken=Releases(),
    controls={
        "zeros_passed_in": Control(
            {"constant": False}, workaround="Pass the zeros in as an argument."
        )
    },
)
