from relapse import Control, Raises, Releases, regression

test_alias = regression(
    issue=194170,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "twice is not defined"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "own_name": Control({"alias": False}, workaround="Call the helper by its `def`'s name."),
    },
)
