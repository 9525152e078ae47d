from relapse import Control, CudaRange, Mismatch, Releases, regression

test_same_tensor_twice = regression(
    issue=181146,
    fix=184281,
    same_bug_as=183604,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=2, eager=3, compiled=2),
    broken=Releases(since="2.11.0", fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"clone": Control({"clone": True}, workaround="Pass a clone as the second argument.")},
)
