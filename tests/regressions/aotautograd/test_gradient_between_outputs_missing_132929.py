from relapse import Control, CudaRange, Mismatch, Releases, regression

test_gradient = regression(
    issue=132929,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="structure", eager="a tensor", compiled=None),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    same_bug_as=91468,
    controls={"split": Control({"split": True}, workaround="End the graph at the first output.")},
)
