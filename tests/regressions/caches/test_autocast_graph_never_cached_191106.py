from relapse import Control, CudaRange, FailedClaim, Impact, Releases, Returns, regression

test_second_run = regression(
    issue=191106,
    fix=192555,
    impact=Impact("model", "FairChem's UMA", "https://github.com/pytorch/pytorch/pull/192555"),
    claims=Returns("the second run hits the cache", "hits", 1),
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=FailedClaim("the second run hits the cache"),
    broken=Releases(since="2.12.0", fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "entered_outside": Control(
            {"inside": False}, workaround="Enter autocast outside the compiled function."
        )
    },
)
