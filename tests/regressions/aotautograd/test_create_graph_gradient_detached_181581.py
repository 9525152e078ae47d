from relapse import Control, CudaRange, Mismatch, Releases, regression

test_slope = regression(
    issue=181581,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=True, compiled=False),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    fix=181606,
    controls={"trained_weight": Control({"train_weight": True})},
)
