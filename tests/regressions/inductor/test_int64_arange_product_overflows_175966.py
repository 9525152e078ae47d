from relapse import Control, CudaRange, Mismatch, Releases, regression

test_constant_scale = regression(
    issue=175966,
    also=183901,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(eager=3000000000, compiled=-1294967296),
    broken=Releases(),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "scale_as_input": Control({"constant": False}, workaround="Pass the factor in as a tensor.")
    },
)
