from relapse import Control, Mismatch, Releases, regression

test_gradient = regression(
    issue=132929,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(aspect="structure", eager="a tensor", compiled=None),
    broken=Releases(),
    same_bug_as=91468,
    controls={"split": Control({"split": True}, workaround="End the graph at the first output.")},
)
