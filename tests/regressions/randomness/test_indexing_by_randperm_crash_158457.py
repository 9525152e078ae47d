from relapse import Control, CudaRange, Raises, Releases, regression

test_whole_permutation = regression(
    issue=158457,
    fix=184066,
    also=183988,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Raises("RuntimeError", r"Not all inputs to pattern found.*slice_shape"),
    broken=Releases(fixed_in="2.14.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "argsort": Control({"argsort": True}, workaround="Take the `argsort` of random numbers.")
    },
)
