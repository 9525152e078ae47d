from relapse import Control, CudaRange, Raises, Releases, regression

test_other_name = regression(
    issue=196237,
    fix=196237,
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "language is not defined"),
    broken=Releases(fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"as_tl": Control({"as_tl": True}, workaround="Import `triton.language` as `tl`.")},
)
