from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_namedtuple = regression(
    issue=192288,
    layer="inductor",
    devices="cuda",
    fails=Raises("NameError", "name 'Pair' is not defined"),
    broken=Releases(fixed_in="2.15.0"),
    measured_from="2.10.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(torch="2.10.0", because="Dynamo takes a named tuple as a kernel's argument"),
    controls={"plain_tuple": Control({"named": False}, workaround="Pass a plain tuple.")},
)
