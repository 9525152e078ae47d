from relapse import Control, Mismatch, Releases, regression

test_strides = regression(
    issue=167430,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="stride", eager=(2, 1), compiled=(1, 3)),
    broken=Releases(fixed_in="2.11.0"),
    controls={"contiguous": Control({"contiguous": True}, workaround="Make the input contiguous.")},
)
