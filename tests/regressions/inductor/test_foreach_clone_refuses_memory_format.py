from relapse import Control, Raises, Releases, regression

test_preserve_format = regression(
    issue=None,
    layer="inductor",
    fails=Raises("TypeError", r"inner\(\) got an unexpected keyword argument 'memory_format'"),
    broken=Releases(since="2.12.0"),
    controls={"none": Control({"memory_format": None}, workaround="Leave `memory_format` out.")},
)
