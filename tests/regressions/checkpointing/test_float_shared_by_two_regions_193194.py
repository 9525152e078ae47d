from relapse import Control, CudaRange, Raises, Releases, regression

test_two_regions = regression(
    issue=193194,
    fix=193254,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", inside="lift_tracked_freevar_to_input", during="twice"),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`.")},
)
