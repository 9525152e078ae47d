from relapse import Control, CudaRange, Needs, Raises, Releases, regression

test_dynamic_strides = regression(
    issue=193257,
    layer="dynamo",
    devices="cuda",
    fails=Raises("Unsupported", "Unexpected argument type for a Triton kernel: TupleVariable"),
    broken=Releases(),
    measured_from="2.10.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(torch="2.10.0", because="Dynamo takes a tuple as a kernel's argument"),
    disputed="Upstream labels it an enhancement.",
    controls={"static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`.")},
)
