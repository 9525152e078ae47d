from relapse import Control, CudaRange, Mismatch, Releases, regression

test_tangent = regression(
    issue=192985,
    fix=193277,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    same_bug_as=193279,
    controls={"detach": Control({"custom": False}, workaround="Express the rule with `detach`.")},
)
