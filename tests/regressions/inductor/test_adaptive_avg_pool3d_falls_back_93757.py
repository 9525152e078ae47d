from relapse import CodeLacks, Control, CudaRange, FailedClaim, Releases, regression

GENERATED = CodeLacks("Inductor generates this op", r"aten\._adaptive_avg_pool3d\.default\(")

test_pooling_is_generated = regression(
    issue=93757,
    also=170517,
    layer="inductor",
    devices=("cpu", "cuda"),
    claims=GENERATED,
    fails=FailedClaim(GENERATED.says),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "mean": Control(
            {"as_mean": True}, workaround="Where the sizes divide, `unflatten` and take the `mean`."
        )
    },
)
