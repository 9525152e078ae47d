from relapse import Control, CudaRange, Impact, Mismatch, Releases, regression

test_gradient = regression(
    issue=180642,
    fix=180921,
    impact=Impact("release", "2.12.0", "https://github.com/pytorch/pytorch/pull/180921"),
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch("grad", eager=3, compiled=0),
    broken=Releases(since="2.11.0", fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "out_of_place": Control(
            {"inplace": False}, workaround="End `forward` with an out-of-place op."
        )
    },
)
