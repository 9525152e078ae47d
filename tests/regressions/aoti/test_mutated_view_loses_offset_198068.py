from relapse import Control, CudaRange, Mismatch, Releases, regression

test_last_row = regression(
    issue=198068,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=6, size=9, at=(0, 0), eager=0, compiled=1),
    broken=Releases(since="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"static": Control({"dynamic": False}, workaround="Export with static shapes.")},
)
