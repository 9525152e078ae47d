from relapse import CudaRange, Mismatch, Raises, Releases, regression

test_cpu_index = regression(
    issue=183902,
    fix=183007,
    also=172184,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(aspect="raises"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    eager_raises=Raises("RuntimeError", "same device"),
    controls={"cpu_rows_too": {"rows_on_cpu": True}},
)
