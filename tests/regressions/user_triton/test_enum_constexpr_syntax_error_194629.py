from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_int_enum = regression(
    issue=194629,
    fix=194629,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "Failed to import .*SyntaxError: invalid syntax"),
    broken=Releases(fixed_in="2.14.1"),
    measured_from="2.10.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(torch="2.10.0", because="Dynamo takes an enum as a kernel's argument"),
    controls={"plain_int": Control({"sign": 1}, workaround="Pass the member's value.")},
)
