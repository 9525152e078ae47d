from relapse import Control, Mismatch, Raises, Releases, regression

test_row = regression(
    issue=198095,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=2, largest=4),
    broken=Releases(),
    controls={"clone": Control({"clone": True}, workaround="Return a clone of the view.")},
)

test_flattened = test_row.but(
    arguments={"flatten": True},
    fails=Raises("AssertionError", r"incorrect out shape after application of ViewMeta sequence"),
)
