from relapse import Control, CudaRange, FailedClaim, Releases, Returns, regression

test_used_in_reverse = regression(
    issue=175156,
    fix=176842,
    claims=Returns("the draws are those of eager", "as in eager", True),
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the draws are those of eager"),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "not_reordered": Control({"reorder": False}, workaround="Turn off `reorder_for_locality`.")
    },
)
