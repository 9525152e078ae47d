from relapse import CudaRange, Raises, Releases, regression

test_three_dims = regression(
    issue=182200,
    layer="inductor",
    devices="cuda",
    fails=Raises("AssertionError", "stride 8==40 at dim=0", during="backward"),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange("measured", gpu="2.11.0", not_emulated="it needs cuFFT"),
    rtol=1e-3,
    atol=1e-3,
    controls={"one_dim": {"dims": (2,)}},
)
