from relapse import Control, CudaRange, Mismatch, Releases, regression

test_result_discarded = regression(
    issue=184113,
    fix=184267,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=7, compiled=1),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "result_used": Control(
            {"use_result": True}, workaround="Go on with the tensor that `apply` returns."
        )
    },
)
