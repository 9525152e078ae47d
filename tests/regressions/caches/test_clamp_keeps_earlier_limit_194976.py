from relapse import Control, CudaRange, Mismatch, Releases, regression

test_third_call = regression(
    issue=194976,
    fix=195040,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch("call 3", eager=12.25, compiled=8.75),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"cache_off": Control({"cache": False}, workaround="Turn off `fx_graph_cache`.")},
)
