from relapse import Control, Mismatch, Releases, regression

test_float_weight = regression(
    issue=164290,
    fix=164290,
    layer="export",
    devices="cpu",
    fails=Mismatch(eager=False, compiled=True),
    broken=Releases(since="2.9.0", fixed_in="2.10.0"),
    controls={"trainable": Control({"frozen": False})},
)
