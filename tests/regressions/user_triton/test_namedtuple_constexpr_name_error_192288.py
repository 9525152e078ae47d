from relapse import Control, Raises, Releases, regression

test_namedtuple = regression(
    issue=192288,
    layer="inductor",
    devices="cuda",
    fails=Raises("NameError", "name 'Pair' is not defined"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={"plain_tuple": Control({"named": False}, workaround="Pass a plain tuple.")},
)
