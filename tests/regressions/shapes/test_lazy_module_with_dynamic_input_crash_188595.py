from relapse import Control, Raises, Releases, regression

test_lazy_linear = regression(
    issue=188595,
    fix=188595,
    layer="dynamo",
    devices="cpu",
    fails=Raises("RuntimeError", "SymIntArrayRef expected to contain only concrete integers"),
    broken=Releases(fixed_in="2.14.0"),
    controls={
        "static": Control(compile={"dynamic": False}, workaround="Compile with `dynamic=False`.")
    },
)
