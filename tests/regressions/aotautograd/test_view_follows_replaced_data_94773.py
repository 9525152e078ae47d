from relapse import Control, CudaRange, Mismatch, Releases, regression

test_old_view = regression(
    issue=94773,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=0, compiled=1),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    disputed="It was closed as a mistake in its example, which reused one tensor for both runs.",
    controls={"clone": Control({"clone": True}, workaround="Keep a clone in place of the view.")},
)
