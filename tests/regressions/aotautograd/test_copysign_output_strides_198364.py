from relapse import Control, CudaRange, Mismatch, Releases, regression

test_mixed_layouts = regression(
    issue=198364,
    layer="decompositions",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="stride", eager=(1, 2), compiled=(3, 1)),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "same_layout": Control({"same_layout": True}, workaround="Give both operands one layout.")
    },
)
