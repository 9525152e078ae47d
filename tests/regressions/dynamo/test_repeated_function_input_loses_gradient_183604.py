from relapse import Control, CudaRange, Mismatch, Releases, regression

test_gradient = regression(
    issue=183604,
    fix=184281,
    same_bug_as=181146,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=2, compiled=1),
    broken=Releases(since="2.11.0", fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    graphless=True,
    controls={"clone": Control({"clone": True}, workaround="Pass a clone as the second argument.")},
)
