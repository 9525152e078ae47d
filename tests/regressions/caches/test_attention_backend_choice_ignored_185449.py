from relapse import Control, CudaRange, Mismatch, Releases, regression

test_math_after_flash = regression(
    issue=185449,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch("ran flash", eager=False, compiled=True),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="it needs the profiler"),
    controls={"cache_off": Control({"cache": False}, workaround="Turn off `fx_graph_cache`.")},
)
