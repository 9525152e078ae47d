from relapse import Control, Raises, Releases, regression

test_computed_bias = regression(
    issue=183973,
    fix=183973,
    layer="inductor",
    devices="cpu",
    fails=Raises("NotImplementedError", "PermuteView"),
    broken=Releases(since="2.12.0", fixed_in="2.13.0"),
    controls={"upright": Control({"transposed": False})},
)
