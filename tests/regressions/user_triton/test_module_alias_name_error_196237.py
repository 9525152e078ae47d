from relapse import Control, Raises, Releases, regression

test_other_name = regression(
    issue=196237,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "language is not defined"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"as_tl": Control({"as_tl": True}, workaround="Import `triton.language` as `tl`.")},
)
