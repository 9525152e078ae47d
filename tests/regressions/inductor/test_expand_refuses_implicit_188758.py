from relapse import Control, Raises, Releases, regression

test_keyword = regression(
    issue=188758,
    fix=188758,
    layer="inductor",
    devices="cpu",
    fails=Raises("TypeError", r"expand\(\) got an unexpected keyword argument 'implicit'"),
    broken=Releases(since="2.9.0", fixed_in="2.14.0"),
    controls={"no_keyword": Control({"implicit": False}, workaround="Leave the keyword out.")},
)
