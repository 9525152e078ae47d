from relapse import Control, CudaRange, Raises, Releases, regression

test_step = regression(
    issue=197094,
    also=197376,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("NotImplementedError", r"FallbackKernel for aten\._foreach_add_\.List"),
        "2.11.0": Raises("AssertionError", r"getitem> is not an OpOverload", during="step"),
    },
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"one_at_a_time": Control({"foreach": False}, workaround="Pass `foreach=False`.")},
)
