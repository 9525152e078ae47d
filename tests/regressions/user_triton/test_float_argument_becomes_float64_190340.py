from relapse import CudaRange, Impact, Raises, Releases, regression

test_accumulator = regression(
    issue=190340,
    fix=190340,
    impact=Impact("project", "Liger Kernel", "https://github.com/linkedin/Liger-Kernel/pull/1350"),
    layer="inductor",
    devices="cuda",
    fails=Raises("CompilationError", "initial type fp32 but is re-assigned to fp64"),
    broken=Releases(since="2.11.0", fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"int_argument": {"scale": 2}},
)
