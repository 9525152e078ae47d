from relapse import Control, CudaRange, Raises, Releases, regression

test_dynamic_strides = regression(
    issue=193257,
    layer="dynamo",
    devices="cuda",
    fails=Raises("Unsupported", "Unexpected argument type for a Triton kernel: TupleVariable"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    disputed="Upstream labels it an enhancement.",
    controls={"static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`.")},
)
