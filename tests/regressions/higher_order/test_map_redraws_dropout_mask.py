from relapse import Control, Mismatch, Releases, regression

test_same_mask = regression(
    issue=None,
    layer="aotautograd",
    devices="cpu",
    fails=Mismatch("same_mask"),
    broken=Releases(),
    eager_arguments={"mapped": False},
    controls={"outside_map": Control({"mapped": False}, workaround="Apply dropout outside `map`.")},
)
