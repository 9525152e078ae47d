from relapse import Control, CudaRange, Mismatch, Releases, regression

test_strides = regression(
    issue=167430,
    fix=171616,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="stride", eager=(2, 1), compiled=(1, 3)),
    broken=Releases(fixed_in="2.11.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={"contiguous": Control({"contiguous": True}, workaround="Make the input contiguous.")},
)
