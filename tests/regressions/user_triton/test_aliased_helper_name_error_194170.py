from relapse import Control, CudaRange, Raises, Releases, regression

test_alias = regression(
    issue=194170,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "twice is not defined"),
    broken=Releases(fixed_in="2.16.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "own_name": Control({"alias": False}, workaround="Call the helper by its `def`'s name."),
    },
)
