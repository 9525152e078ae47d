from relapse import Control, CudaRange, Raises, Releases, regression

test_wider_range = regression(
    issue=194001,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("ConstraintViolationError", r"<= 9"),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"cache_off": Control({"cache": False}, workaround="Turn off `fx_graph_cache`.")},
)
