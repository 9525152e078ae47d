from relapse import Control, Raises, Releases, regression

test_zero_dim_bias = regression(
    issue=197107,
    fix=197214,
    layer="inductor",
    devices="cpu",
    fails=Raises("IndexError", "list index out of range", inside="tuned_addmm"),
    broken=Releases(since="2.12.0", fixed_in="2.15.0"),
    controls={"vector": Control({"scalar": False}, workaround="Give the bias one dimension.")},
)
