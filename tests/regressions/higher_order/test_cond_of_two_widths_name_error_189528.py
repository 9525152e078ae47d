from relapse import Control, Raises, Releases, regression

test_inner_dimension = regression(
    issue=189528,
    fix=189529,
    layer="inductor",
    devices="cpu",
    fails=Raises("NameError", "name 'u0' is not defined"),
    broken=Releases(since="2.11.0", fixed_in="2.14.0"),
    controls={"outer_dimension": Control({"inner": False})},
)
