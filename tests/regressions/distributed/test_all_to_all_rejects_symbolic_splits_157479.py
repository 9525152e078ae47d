from relapse import Control, Impact, Raises, Releases, regression

test_equal_splits = regression(
    issue=157479,
    fix=157521,
    impact=Impact("project", "torchtitan", "https://github.com/pytorch/pytorch/issues/157479"),
    layer="dynamo",
    fails=Raises("RuntimeError", r"isIntList\(\) INTERNAL ASSERT FAILED", during="exchange"),
    broken=Releases(fixed_in="2.9.0"),
    controls={"static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`.")},
)
