from relapse import Control, Needs, Raises, Releases, regression

test_namedtuple = regression(
    issue=192288,
    layer="inductor",
    devices="cuda",
    fails=Raises("NameError", "name 'Pair' is not defined"),
    broken=Releases(),
    measured_from="2.11.0",
    needs=Needs(torch="2.10.0", because="Dynamo takes a named tuple as a kernel's argument"),
    controls={"plain_tuple": Control({"named": False}, workaround="Pass a plain tuple.")},
)
