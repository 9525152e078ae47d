from relapse import Control, Raises, Releases, regression

test_wider_range = regression(
    issue=194001,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("ConstraintViolationError", r"<= 9"),
    broken=Releases(),
    controls={"cache_off": Control({"cache": False}, workaround="Turn off `fx_graph_cache`.")},
)
