from relapse import Control, Mismatch, Releases, regression

test_hook = regression(
    issue=91468,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-6, compiled=6),
    broken=Releases(),
    controls={"split": Control({"split": True}, workaround="End the graph at the hooked tensor.")},
)
