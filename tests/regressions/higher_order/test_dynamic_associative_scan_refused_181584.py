from relapse import Control, Raises, Releases, regression

test_matrix = regression(
    issue=181584,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "lifted arguments", inside="associative_scan"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`.")},
)
