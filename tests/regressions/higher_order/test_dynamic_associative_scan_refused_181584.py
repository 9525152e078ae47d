from relapse import Control, CudaRange, Raises, Releases, regression

test_matrix = regression(
    issue=181584,
    fix=183706,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", "lifted arguments", inside="associative_scan"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"static": Control({"dynamic": False}, workaround="Compile with `dynamic=False`.")},
)
