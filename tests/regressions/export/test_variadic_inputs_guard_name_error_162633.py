from relapse import Control, Raises, Releases, regression

test_two_dynamic_inputs = regression(
    issue=162633,
    fix=162633,
    layer="export",
    devices="cpu",
    fails=Raises("NameError", "name 'L' is not defined"),
    broken=Releases(since="2.9.0", fixed_in="2.10.0"),
    controls={"named": Control({"variadic": False}, workaround="Name each input of `forward`.")},
)
