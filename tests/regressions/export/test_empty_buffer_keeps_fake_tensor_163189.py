from relapse import Control, Mismatch, Releases, regression

test_lazy_cache = regression(
    issue=163189,
    layer="export",
    fails=Mismatch(eager=False, compiled=True),
    broken=Releases(),
    controls={"filled": Control({"lazy": False}, workaround="Fill the buffer before the export.")},
)
