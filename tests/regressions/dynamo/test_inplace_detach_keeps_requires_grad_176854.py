from relapse import Control, CudaRange, Mismatch, Releases, regression

test_branch = regression(
    issue=176854,
    fix=177875,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Mismatch(eager=1, compiled=3),
    broken=Releases(fixed_in="2.12.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"out_of_place": Control({"inplace": False}, workaround="Use `y = y.detach()`.")},
)
