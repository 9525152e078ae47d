from relapse import Control, Mismatch, Releases, regression

test_math_after_flash = regression(
    issue=185449,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch("ran flash", eager=False, compiled=True),
    broken=Releases(),
    controls={"cache_off": Control({"cache": False}, workaround="Turn off `fx_graph_cache`.")},
)
