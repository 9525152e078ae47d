from relapse import Control, CudaRange, Mismatch, Releases, regression

test_hook = regression(
    issue=91468,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=-6, compiled=6),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"split": Control({"split": True}, workaround="End the graph at the hooked tensor.")},
)
