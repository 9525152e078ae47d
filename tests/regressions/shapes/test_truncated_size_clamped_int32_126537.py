from relapse import CudaRange, Mismatch, Needs, Releases, regression

test_2_pow_40 = regression(
    issue=126537,
    fix=177494,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(compiled=2.14748e9),
    broken=Releases(fixed_in="2.12.1"),
    measured_from="2.11.0",
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(torch="2.11.0", because="2.10 cannot compile the power at any size"),
    controls={"fits_int32": {"large": False}},
)
